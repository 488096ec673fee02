// What the baselines that work through a folder share.
const fs = require('node:fs');
const path = require('node:path');

/** Gives each file to `take`, which gives its number of items, and then archives it. Gives the sum. */
async function emptyInbox({ inbox, archive }, take) {
  let items = 0;
  for (const name of fs.readdirSync(inbox)) {
    items += await take(path.join(inbox, name));
    fs.renameSync(path.join(inbox, name), path.join(archive, name));
  }
  return items;
}

/** Yields a file's lines, many at a time. A stream would wait for the thread pool, and then decode, once for each 64 KiB. */
function* linesOf(file) {
  const [fd, chunk] = [fs.openSync(file), Buffer.alloc(2 ** 20)];
  for (let offset = 0, size; (size = fs.readSync(fd, chunk, { position: offset })) > 0;) {
    const end = chunk.lastIndexOf('\n', size - 1);
    offset += end + 1;
    yield chunk.toString('utf8', 0, end).split('\n');
  }
  fs.closeSync(fd);
}

/** Runs `work` on every value, that many at once. */
function inParallel(values, concurrency, work) {
  const shared = values.values();
  const worker = async () => {
    for (const value of shared) await work(value);
  };
  return Promise.all(Array.from({ length: concurrency }, worker));
}

module.exports = { emptyInbox, inParallel, linesOf };
