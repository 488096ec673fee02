const assert = require('node:assert/strict');
const { cachedFile } = require('../inputs/cache');
const { padded, seeded } = require('../inputs/random');
const { place } = require('../load/mailbox');
const { configOf, fromFolder, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about =
  'A CSV file of a million rows in an NDJSON route: its dead letters are listed, grouped, retried and discarded';
exports.long = true;

const DEAD = '/api/routes/orders/dead';

function csvRows(rows) {
  const { below, part } = seeded(15);
  return {
    files: [cachedFile(`rows-${rows}.csv`, rows, (at) => `${padded(at, 7)};${part()};${below(50_000) / 100}\n`)],
  };
}

async function listAll({ gateway }, cause) {
  let count = 0;
  for (let next = ''; next !== undefined;) {
    const { body } = await gateway.call(`${DEAD}?limit=1000&cause=${encodeURIComponent(cause)}${next}`);
    count += body.entries.length;
    next = body.next && `&next=${body.next}`;
  }
  return count;
}

exports.run = (bench) => {
  const rows = bench.count(1_000_000);
  const side = async (trial) => {
    const product = await trial.product(configOf(fromFolder, toFiles));
    const { store, gateway } = product;
    const usedBytes = async () => Number(/used_memory:(\d+)/.exec(await store.call('INFO', 'memory'))[1]);
    const settled = (deadEver) => product.reaches((now) => now.deadEver === deadEver && now.storedBytes === 0, 200);
    async function mendAll(action) {
      const { body } = await gateway.call(`${DEAD}/${action}`, { method: 'POST', body: '{"all":true}' });
      assert.equal(body.count, rows);
    }
    const steps = {
      async made() {
        place(csvRows(rows), product.installation.path('inbox'));
        await settled(rows);
      },
      async 'grouped and listed'() {
        const counts = [];
        for (const { cause } of (await gateway.call(`${DEAD}/causes`)).body.entries)
          counts.push(await listAll(product, cause));
        assert.equal(
          counts.reduce((sum, count) => sum + count),
          rows,
        );
      },
      'retried, and dead again': () => mendAll('retry').then(() => settled(2 * rows)),
      discarded: () => mendAll('discard'),
    };

    await store.call('CONFIG', 'SET', 'slowlog-log-slower-than', 5000, 'slowlog-max-len', 10_000);
    const [before, figures] = [await usedBytes(), {}];
    for (const [name, step] of Object.entries(steps)) {
      const elapsed = stopwatch();
      await step();
      const seconds = elapsed();
      const slow = await store.call('SLOWLOG', 'GET', -1);
      await store.call('SLOWLOG', 'RESET');
      figures[`${name}: time|s`] = seconds;
      figures[`${name}: longest call to the store|ms|50`] = Math.max(5, ...slow.map(([, , micros]) => micros / 1000));
      figures[`${name}: store memory for each|bytes|100`] = ((await usedBytes()) - before) / rows;
    }
    return figures;
  };
  return bench.compare('dead-letters', { product: side }, ({ product }) =>
    Object.entries(product).map(([label, value]) => {
      const [what, unit, under] = label.split('|');
      return { what, value, unit, under: Number(under) || undefined };
    }),
  );
};
