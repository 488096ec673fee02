const { orderLines } = require('../inputs/orders');
const { CONCURRENCY, productToReceiver, undiciAlone } = require('../load/delivery');
const { warmed } = require('../load/mailbox');
const { rates } = require('../table');

exports.about = `100,000 lines, each its own HTTP request, with order: none and ${CONCURRENCY} at once`;

exports.run = (bench) => {
  const inputs = warmed(orderLines, bench.count(100_000));
  const sides = { client: undiciAlone(inputs), product: productToReceiver({ order: 'none' }, inputs) };
  return bench.compare('unbatched', sides, ({ client, product }) => [
    rates(product, client, 'undici alone', { atLeast: 0.5 }),
  ]);
};
