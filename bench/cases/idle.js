const { setTimeout: sleep } = require('node:timers/promises');
const { productOnHttp } = require('../load/http');
const { configOf, fromHttp, idleRoutes, toFiles } = require('../routes');
const { rates } = require('../table');
const { stopwatch } = require('../usage');

exports.about = '200 idle routes, each with a folder and HTTP, and one busy route among them';

exports.run = async (bench) => {
  const one = configOf(fromHttp, toFiles);
  const many = { routes: { ...one.routes, ...idleRoutes(200) } };

  const rest = (config, seconds) => async (trial) => {
    const product = await trial.product(config);
    await sleep(seconds * 1000);
    const [elapsed, used] = [stopwatch(), product.meter()];
    await sleep(seconds * 1000);
    const usage = used();
    return {
      ...usage,
      process: (100 * usage.processCpuSeconds) / elapsed(),
      store: (100 * usage.storeCpuSeconds) / elapsed(),
    };
  };
  const resting = { one: rest(one, bench.seconds(3)), many: rest(many, bench.seconds(10)) };
  const cpu = { unit: '% of a core', against: 'one route' };
  await bench.compare('idle: at rest', resting, ({ one, many }) => [
    { what: 'process', value: many.process, baseline: one.process, ...cpu },
    { what: 'store', value: many.store, baseline: one.store, ...cpu },
    { what: 'both', value: many.process + many.store, baseline: one.process + one.store, ...cpu, under: 5 },
    {
      what: 'peak memory',
      value: many.peakBytes / 1e6,
      unit: 'MB',
      baseline: one.peakBytes / 1e6,
      against: 'one route',
      under: 400,
    },
  ]);

  const busy = { alone: productOnHttp(one, bench.seconds(6)), among: productOnHttp(many, bench.seconds(6)) };
  await bench.compare('idle: one busy route', busy, ({ alone, among }) => [
    rates(among, alone, 'alone', { atLeast: 0.9 }),
  ]);
};
