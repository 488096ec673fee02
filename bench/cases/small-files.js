const { orderFiles } = require('../inputs/orders');
const { productOnFiles, scriptOnFiles, warmed } = require('../load/mailbox');
const { configOf, fromFolder, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = '10,000 one-item files';

exports.run = (bench) => {
  const inputs = warmed(orderFiles, bench.count(10_000));
  const config = configOf({ ...fromFolder, read: { format: 'json' } }, toFiles);
  const sides = { plain: scriptOnFiles('move-files', inputs), product: productOnFiles(config, inputs) };
  return bench.compare('small-files', sides, ({ plain, product }) => [
    rates(product, plain, 'plain script', { unit: 'files/s', atLeast: 0.35 }),
  ]);
};
