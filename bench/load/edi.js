// Sides of the edi case that need more than files in and files out.
const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { startReceiver } = require('../../testing/receiver');
const { until } = require('../../testing/until');
const { acceptance, largeInterchange, smallInterchange } = require('../inputs/edi');
const { seeded } = require('../inputs/random');
const { fromFolder, PROMPT } = require('../routes');
const { stopwatch } = require('../usage');
const { feed } = require('./mailbox');

const SETS_EACH = 5;
const PARTNERS = 40;
const ORDERS_PER_SECOND = 50;
const WARM_UP_MS = 2000;

/** Sends interchanges, and times the matching of a file with `count` 997s, after one that is a fifth as large. */
function matching(count) {
  const write = { format: 'x12', envelope: { acknowledgeWithin: '24h' } };
  const out = { batch: { count: SETS_EACH }, write, folder: { path: 'outbox' } };
  const read = { format: 'x12' };
  const answers = { from: [{ folder: { path: 'answers', ...PROMPT } }], read };
  const sizes = [Math.ceil(count / 5), count];
  return async (trial) => {
    const product = await trial.product({ routes: { orders: { ...fromFolder, read, to: { out } }, answers } });
    await feed(product, [largeInterchange((sizes[0] + count) * SETS_EACH, 1)]);
    let figures;
    let answered = 0;
    for (const size of sizes) {
      const text = Array.from({ length: size }, () => acceptance(++answered, SETS_EACH)).join('');
      product.installation.write(`answers/${answered}.edi`, text);
      const [elapsed, used] = [stopwatch(), product.meter()];
      await product.reaches(({ destinations }) => destinations.out.acknowledgements.accepted === answered, 5);
      figures = { rate: size / elapsed(), ...used() };
    }
    return figures;
  };
}

/** Partners post orders in turn, at a steady rate. With `addsPartner`, a row is added and reloaded after a third of the time. */
function partnersUnderLoad(seconds, { addsPartner }) {
  const table = (count) => `id\n${Array.from({ length: count }, (_, at) => `p${at + 1}\n`).join('')}`;
  return async (trial) => {
    const receiver = await trial.keep(startReceiver());
    const route = {
      each: 'partners',
      from: [{ http: {} }],
      read: { format: 'x12', acknowledge: { to: 'acks' } },
      to: {
        acks: { folder: { path: 'acks/${each.id}' } },
        out: { map: { order: 'segments.BEG03' }, write: { format: 'ndjson' }, http: { url: receiver.url } },
      },
    };
    const { gateway, installation } = await trial.product(
      { tables: { partners: { file: 'partners.csv', key: 'id' } }, routes: { 'orders-${each.id}': route } },
      { files: { 'partners.csv': table(PARTNERS) } },
    );
    const random = seeded(1);
    const post = async (partner, order) =>
      assert.equal((await gateway.post(`orders-p${partner}`, smallInterchange(random, order))).status, 202);
    const addPartner = async () => {
      installation.write('partners.csv', table(PARTNERS + 1));
      const elapsed = stopwatch();
      const [{ added, changed }] = (await gateway.call('/api/reload', { method: 'POST' })).body.processes;
      assert.deepEqual({ added, changed }, { added: [`orders-p${PARTNERS + 1}`], changed: [] });
      return 1000 * elapsed();
    };

    // A route's first order opens its workers.
    await Promise.all(Array.from({ length: PARTNERS }, (_, at) => post(at + 1, 1)));
    await until('the first orders', () => receiver.arrivals.length === PARTNERS);
    receiver.arrivals.length = 0;

    const startMs = performance.now() + WARM_UP_MS;
    const count = (WARM_UP_MS / 1000 + seconds) * ORDERS_PER_SECOND;
    const dueMs = (order) => startMs - WARM_UP_MS + (1000 * order) / ORDERS_PER_SECOND;
    const orders = Array.from({ length: count }, (_, at) => at + 1);
    const [reloadMs] = await Promise.all([
      addsPartner ? sleep(WARM_UP_MS + (1000 * seconds) / 3).then(addPartner) : 0,
      ...orders.map((order) => sleep(dueMs(order) - performance.now()).then(() => post(1 + (order % PARTNERS), order))),
    ]);
    await until('all orders', () => receiver.arrivals.length >= count);
    const deliveredAt = new Map(receiver.arrivals.map(({ items, atMs }) => [Number(items[0].order), atMs]));
    assert.equal(deliveredAt.size, count);
    const timed = orders.filter((order) => dueMs(order) >= startMs);
    const times = timed.map((order) => deliveredAt.get(order)).sort((a, b) => a - b);
    return {
      gapMs: Math.max(...times.slice(1).map((time, at) => time - times[at])),
      slowestMs: Math.max(...timed.map((order) => deliveredAt.get(order) - dueMs(order))),
      reloadMs,
    };
  };
}

module.exports = { matching, partnersUnderLoad };
