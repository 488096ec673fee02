const { orderLines } = require('../inputs/orders');
const { productOnFiles, scriptOnFiles, warmed } = require('../load/mailbox');
const { configOf, fromFolder, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = 'A file of a million lines, to files by 20 keys in batches of 1,000 or 1 s';

exports.run = (bench) => {
  const inputs = warmed(orderLines, bench.count(1_000_000));
  // A million jobs would take minutes.
  const fewer = warmed(orderLines, bench.count(40_000));
  const sides = {
    plain: scriptOnFiles('group-lines', inputs),
    jobs: async (trial) => scriptOnFiles('job-per-message', fewer, { socket: (await trial.store()).socket })(trial),
    product: productOnFiles(configOf(fromFolder, toFiles), inputs),
  };
  return bench.compare('lines', sides, ({ plain, jobs, product }) => [
    rates(product, plain, 'plain script', { atLeast: 0.65 }),
    rates(product, jobs, 'a job per line', { atLeast: 10 }),
    { what: 'peak memory', value: product.peakBytes / 1e6, unit: 'MB', under: 400 },
  ]);
};
