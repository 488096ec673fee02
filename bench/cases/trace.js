const assert = require('node:assert/strict');
const { orderLines, unroutableLines } = require('../inputs/orders');
const { feed, place, totalItems } = require('../load/mailbox');
const { checkOutput } = require('../output');
const { configOf, fromFolder, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = 'Traces and pages with 5 million items delivered and 100,000 dead, and what tracing costs the store';
exports.long = true;

const ROUTE = '/api/routes/orders';
/** Under the default `store.memory`, the oldest of 5 million indexed items would give way. */
const ROOMY = { store: { memory: '2GiB', spill: { folder: { path: 'spill' } } } };
const BYTES_APART_FROM_PAYLOADS = `
  local bytes = 0
  for _, key in ipairs(redis.call('KEYS', '*')) do
    if not key:find(':payload:') then bytes = bytes + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) end
  end
  return bytes`;

/** Asks what the console asks, and gives the slowest answer of each kind, in milliseconds. */
async function browse(product, searches) {
  const slowestMs = {};
  const get = async (kind, url) => {
    const elapsed = stopwatch();
    const { status, body } = await product.gateway.call(url);
    slowestMs[kind] = Math.max(slowestMs[kind] ?? 0, elapsed() * 1000);
    assert.equal(status, 200, `${url}: ${JSON.stringify(body)}`);
    return body;
  };
  const twoPages = async (kind, url) => {
    const page = await get(kind, url);
    if (page.next) await get(kind, `${url}${url.includes('?') ? '&' : '?'}next=${encodeURIComponent(page.next)}`);
    return page;
  };
  const trace = (kind, id) => twoPages(`trace of ${kind}`, `/api/trace/${encodeURIComponent(id)}`);

  await get('overview', '/api/overview');
  for (const state of ['open', 'pending', 'held']) await get('batches', `${ROUTE}/batches?state=${state}`);
  const delivered = await twoPages('batches', `${ROUTE}/batches?state=delivered`);
  await get('content', `/api/content/${encodeURIComponent(delivered.entries[0].id)}`);

  const dead = await twoPages('dead letters', `${ROUTE}/dead`);
  const causes = await get('dead letters', `${ROUTE}/dead/causes`);
  for (const { cause } of causes.entries)
    await twoPages('dead letters', `${ROUTE}/dead?cause=${encodeURIComponent(cause)}`);
  await get('dead letters', `${ROUTE}/dead/${encodeURIComponent(dead.entries[0].id)}`);
  await trace('a message', (await trace('an item', dead.entries[0].id)).messages[0]);

  await trace('a batch', delivered.entries[0].id);
  // The oldest message. Were it purged, the cost of tracing would look smaller than it is.
  const [message] = (await trace('a batch', searches.early.id)).messages;
  await trace('a message', message);
  for (const position of searches.positions) {
    const { bulks, batches } = await trace('an item', `${message}.${position}`);
    await trace('a bulk', bulks[0]);
    await trace('a batch', batches[0]);
    await get('search', `/api/search?q=${encodeURIComponent(`${message}.${position}`)}`);
  }
  for (const order of searches.orders) {
    const [found] = (await get('search', `/api/search?q=${order}`)).entries;
    assert.ok(found, `The search for ${order} found nothing`);
    await trace('an item', found.id);
  }
  return slowestMs;
}

exports.run = async (bench) => {
  const [perFile, dead] = [bench.count(1_000_000), bench.count(100_000)];
  const side = (index) => async (trial) => {
    const inputs = [1, 2, 3, 4, 5].map((seed) => orderLines(perFile, seed));
    const total = totalItems(inputs);
    const product = await trial.product({ ...configOf({ ...fromFolder, index }, toFiles), ...(index && ROOMY) });
    const tracingBytes = () => product.store.call('EVAL', BYTES_APART_FROM_PAYLOADS, 0);
    const before = await tracingBytes();
    await feed(product, inputs.slice(0, 1));
    const [early] = (await product.gateway.call(`${ROUTE}/batches?state=delivered`)).body.entries;
    const usage = await feed(product, inputs.slice(1));
    const bytesPerItem = ((await tracingBytes()) - before) / total;
    checkOutput(product.installation.path('outbox'), total);
    place(unroutableLines(dead), product.installation.path('inbox'));
    await product.drain(total + dead, { dead });

    const positions = [1, Math.ceil(perFile / 2), perFile];
    const orders = index ? ['SO010000000000', 'SO050000000000'] : [];
    return { bytesPerItem, peakBytes: usage.peakBytes, ...(await browse(product, { early, positions, orders })) };
  };
  for (const [name, index] of [['without index'], ['with an index', { order: 'id' }]]) {
    await bench.compare(
      `trace: ${name}`,
      { product: side(index) },
      ({ product: { bytesPerItem, peakBytes, ...slowestMs } }) => [
        {
          what: 'store, payloads apart',
          value: bytesPerItem,
          unit: 'bytes/item',
          under: !index && 10,
          usage: { peakBytes },
        },
        ...Object.entries(slowestMs).map(([kind, value]) => ({
          what: `slowest ${kind}`,
          value,
          unit: 'ms',
          under: 100,
        })),
      ],
    );
  }
};
