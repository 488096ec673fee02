const { bareFastify, productOnHttp } = require('../load/http');
const { configOf, fromHttp, toFiles } = require('../routes');
const { rates } = require('../table');

const ITEMS = 100;

exports.about = `The http case with a JSON array of ${ITEMS} items in each request`;

exports.run = (bench) => {
  const [seconds, shape] = [bench.seconds(10), { each: ITEMS, count: 1000 }];
  const sides = {
    bare: bareFastify(seconds, shape),
    product: productOnHttp(configOf(fromHttp, toFiles), seconds, { shape, parts: ITEMS }),
  };
  const inItems = (figures) => ({ ...figures, rate: figures.rate * ITEMS });
  return bench.compare('http-arrays', sides, ({ bare, product }) => [
    rates(inItems(product), inItems(bare), 'bare Fastify', { atLeast: 0.18 }),
    { what: 'refused', value: product.refused, unit: 'requests' },
  ]);
};
