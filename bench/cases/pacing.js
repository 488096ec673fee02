const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { startReceiver } = require('../../testing/receiver');
const { until } = require('../../testing/until');
const { median } = require('../bench');
const { configOf, fromHttp } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = "How much of a destination's rate is used, and how long batches and callers wait for it";

const numbered = (count) => Array.from({ length: count }, (_, n) => ({ n }));

/** The time from each arrival to the one that is `count` later. */
function spansMs({ arrivals }, count) {
  return arrivals.slice(count).map(({ atMs }, at) => atMs - arrivals[at].atMs);
}

const threeReplicas = (takesMs, batch) => async (trial) => {
  const target = await trial.keep(startReceiver(() => sleep(takesMs)));
  const out = { batch, order: 'none', concurrency: 4, rate: '10/2s', http: { url: target.url } };
  const { gateway } = await trial.product(configOf(fromHttp, out), { roles: [undefined, 'delivery', 'delivery'] });
  assert.equal((await gateway.post('orders', numbered(200))).status, 202);
  await until('five periods', () => target.arrivals.length >= 50);
  return { rate: 10_000 / median(spansMs(target, 10)) };
};

/** Each item is sent as soon as the one before it is delivered, and so while the rate is used up. */
async function oneByOne(trial) {
  const target = await trial.keep(startReceiver());
  const product = await trial.product(configOf(fromHttp, { rate: '1/300ms', http: { url: target.url } }));
  for (const item of numbered(8)) {
    assert.equal((await product.gateway.post('orders', item)).status, 202);
    await product.reaches(({ destinations }) => destinations.out.delivered > item.n);
  }
  return { gapMs: median(spansMs(target, 1)) };
}

async function hundredCallers(trial) {
  const target = await trial.keep(startReceiver(({ items }) => ({ body: items })));
  const out = { batch: {}, rate: '1/2s', http: { url: target.url, results: { each: '$' } } };
  const { gateway } = await trial.product(configOf({ ...fromHttp, reply: { destination: 'out' } }, out));
  const elapsed = stopwatch();
  const answers = await Promise.all(numbered(100).map(async (item) => (await gateway.post('orders', item)).body));
  const seconds = elapsed();
  assert.deepEqual(answers, numbered(100));
  return { seconds };
}

exports.run = async (bench) => {
  const replicas = {
    'a quick receiver, batched': threeReplicas(0, { count: 2 }),
    'a quick receiver, unbatched': threeReplicas(0),
    'a slow receiver, batched': threeReplicas(500, { count: 2 }),
    'a slow receiver, unbatched': threeReplicas(500),
  };
  const allowed = { unit: 'calls/s', baseline: 5, against: 'the rate', atLeast: 0.9 };
  await bench.compare('pacing: three replicas', replicas, (sides) =>
    Object.entries(sides).map(([what, { rate }]) => ({ what, value: rate, ...allowed })),
  );
  await bench.compare('pacing: one item after another', { oneByOne }, ({ oneByOne }) => [
    { value: oneByOne.gapMs, unit: 'ms', baseline: 300, against: "the rate's period", under: 800 },
  ]);
  await bench.compare('pacing: 100 callers at 1/2s', { hundredCallers }, ({ hundredCallers }) => [
    { value: hundredCallers.seconds, unit: 's', baseline: 2, against: "the rate's period", under: 5 },
  ]);
};
