const { orderLines } = require('../inputs/orders');
const { feed, totalItems, warmed } = require('../load/mailbox');
const { checkOutput } = require('../output');
const { fromFolder, toFiles } = require('../routes');

exports.about = 'The CPU that 100,000 lines with 20 keys take for 30 destinations, against 15';

exports.run = (bench) => {
  const inputs = warmed(orderLines, bench.count(100_000));
  const side = (count) => async (trial) => {
    const names = Array.from({ length: count }, (_, at) => (at === 0 ? 'out' : `out-${at}`));
    const to = Object.fromEntries(names.map((name) => [name, { ...toFiles, folder: { path: name } }]));
    const product = await trial.product({ routes: { orders: { ...fromFolder, to } } });
    const figures = await feed(product, inputs);
    for (const name of names) checkOutput(product.installation.path(name), totalItems(inputs));
    return { ...figures, cpuSeconds: figures.processCpuSeconds + figures.storeCpuSeconds };
  };
  return bench.compare('fan-out', { fewer: side(15), more: side(30) }, ({ fewer, more }) => [
    {
      value: more.cpuSeconds,
      unit: 's',
      baseline: fewer.cpuSeconds,
      against: '15 destinations',
      atMost: 2.3,
      usage: more,
    },
  ]);
};
