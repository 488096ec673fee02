const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { orderLines } = require('../inputs/orders');
const { startReceiver } = require('../load/delivery');
const { productOnHttp } = require('../load/http');
const { place, productOnFiles, totalItems, warmed } = require('../load/mailbox');
const { checkOutput } = require('../output');
const { configOf, fromFolder, fromHttp, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = "Throughput before and after adding workers, and the store's CPU for each million items";

const HEAVY_MAP = `import { pbkdf2Sync } from 'node:crypto';
export default (order) => ({ ...order, token: pbkdf2Sync(order.id, 'salt', 5000, 16, 'sha256').toString('hex') });`;

/** Measures for `seconds`, adds `roles` while the work goes on, and measures again. */
async function grow(product, inputs, roles, seconds) {
  const total = totalItems(inputs);
  const rate = async () => {
    await sleep(seconds * 250);
    const [before, elapsed] = [await product.delivered(), stopwatch()];
    await sleep(seconds * 1000);
    const after = await product.delivered();
    assert.ok(after < total, 'The work ran out before the measurement ended');
    return (after - before) / elapsed();
  };
  await product.frozen(() => inputs.forEach((input) => place(input, product.installation.path('inbox'))));
  await product.reaches(({ destinations }) => destinations.out.delivered > 0);
  const before = await rate();
  await Promise.all(roles.map((role) => product.add(role)));
  const after = await rate();
  await product.drain(total);
  return { before, after };
}

exports.run = async (bench) => {
  const seconds = bench.seconds(5);
  const growth = ({ product }) => [
    { value: product.after, unit: 'items/s', baseline: product.before, against: 'before' },
  ];

  // A process sends at most 64 at once to a destination, so four of them reach the cap of 2,560 a second.
  const slowReceiver = async (trial) => {
    const { url, taken } = await startReceiver(trial, { delayMs: 100 });
    const product = await trial.product(configOf(fromFolder, { order: 'none', concurrency: 256, http: { url } }));
    const input = orderLines(4500 * seconds + 6000);
    const figures = await grow(product, [input], ['delivery', 'delivery', 'delivery'], seconds);
    assert.equal(await taken(), input.items);
    return figures;
  };
  await bench.compare(
    'scale-out: a receiver that takes 100 ms, 1 to 4 delivery processes',
    { product: slowReceiver },
    growth,
  );

  const heavyMapping = async (trial) => {
    // Small jobs and batches, so that a few seconds hold many of them.
    const config = configOf(
      { ...fromFolder, perJob: 1 },
      { ...toFiles, map: 'map.mjs', batch: { message: true }, key: undefined },
    );
    const product = await trial.product(config, { files: { 'map.mjs': HEAVY_MAP } });
    const inputs = Array.from({ length: 70 * seconds + 40 }, (_, seed) => orderLines(100, seed));
    const figures = await grow(product, inputs, ['splitter'], seconds);
    checkOutput(product.installation.path('outbox'), totalItems(inputs));
    return figures;
  };
  await bench.compare('scale-out: a heavy mapping, 1 to 2 splitters', { product: heavyMapping }, growth);

  const loads = {
    http: productOnHttp(configOf(fromHttp, toFiles), seconds),
    lines: (trial) => productOnFiles(configOf(fromFolder, toFiles), warmed(orderLines, bench.count(1_000_000)))(trial),
  };
  for (const [name, product] of Object.entries(loads)) {
    await bench.compare(`scale-out: store under ${name}`, { product }, ({ product }) => {
      const { items, rate, storeCpuSeconds, processCpuSeconds } = product;
      const [value, baseline] = [storeCpuSeconds, processCpuSeconds].map((cpuSeconds) => (1e6 * cpuSeconds) / items);
      return [
        {
          what: 'CPU for a million items',
          value,
          unit: 's',
          baseline,
          against: 'the Millrace process',
          usage: product,
        },
        {
          what: 'what a shard carries on one core',
          value: 1e6 / value,
          unit: 'items/s',
          baseline: rate,
          against: 'this run',
        },
      ];
    });
  }
};
