// Drives the product's readers and writers by themselves, in a process of their own. Each gives the bytes dealt with.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { createWriter, formatNamed, openReader } = require('#formats');

const SCOPE = { id: 'orders.1', index: 1, message: {} };
let sample;

async function readInto({ file, items, read }, take) {
  let found = 0;
  const sink = { item: (item) => (found++, take(item)), fault: (error) => assert.fail(error) };
  const reader = openReader(formatNamed(read.format).readSettings.parse(read))(sink);
  for await (const chunk of fs.createReadStream(file)) reader.push(chunk);
  reader.end();
  assert.equal(found, items);
  return fs.statSync(file).size;
}

/** Writes as many items as `input` has, in batches of 1,000, going round those of `small`. The bytes are not kept. */
async function write({ items, write: settings }, small) {
  if (!sample) {
    sample = [];
    // With the text that it was read from, a JSON writer would have nothing to do.
    await readInto(small, ({ json: _, ...item }) => sample.push(item));
  }
  const writer = createWriter(formatNamed(settings.format).writeSettings.parse(settings), {
    batched: true,
    totals: [],
  });
  let sizeBytes = 0;
  for (let first = 0, seq = 1; first < items; first += 1000, seq++) {
    const count = Math.min(1000, items - first);
    const rows = Array.from({ length: count }, (_, at) => writer.render(sample[(first + at) % sample.length], SCOPE));
    const facts = { id: 'batch', key: '', seq, control: seq, timeMs: 0, count, records: count, totals: {} };
    const { header, trailer } = await writer.frame({ ...facts, envelope: rows[0].envelope });
    const data = rows.map((row) => row.data);
    const body = data.every((row) => typeof row === 'string')
      ? Buffer.from(data.join(''))
      : Buffer.concat(data.map((row) => Buffer.from(row)));
    sizeBytes += header.length + body.length + trailer.length;
  }
  return sizeBytes;
}

module.exports = { read: (input) => readInto(input, () => {}), write };
