const { orderLines } = require('../inputs/orders');
const { CONCURRENCY, productToReceiver, undiciAlone } = require('../load/delivery');
const { warmed } = require('../load/mailbox');
const { toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = `100,000 keys with one batch each, over HTTP, ${CONCURRENCY} at once`;

exports.run = (bench) => {
  const inputs = warmed(orderLines, bench.count(100_000));
  const sides = {
    client: undiciAlone(inputs),
    product: productToReceiver({ key: 'id', batch: toFiles.batch }, inputs),
  };
  return bench.compare('keys', sides, ({ client, product }) => [
    rates(product, client, 'undici alone', { unit: 'batches/s', atLeast: 0.4 }),
    { what: 'longest script', value: product.longestScriptMs, unit: 'ms', under: 50 },
  ]);
};
