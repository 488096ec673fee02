const { bareFastify, productOnHttp } = require('../load/http');
const { configOf, fromHttp, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = 'The http case, with the five services as separate processes';

exports.run = (bench) => {
  const seconds = bench.seconds(8);
  const roles = ['gateway', 'poller', 'splitter', 'repository', 'delivery'];
  const sides = { bare: bareFastify(seconds), product: productOnHttp(configOf(fromHttp, toFiles), seconds, { roles }) };
  return bench.compare('http-services', sides, ({ bare, product }) => [
    rates(product, bare, 'bare Fastify'),
    { what: 'p99', value: product.p99Ms, unit: 'ms', baseline: bare.p99Ms, against: 'bare Fastify' },
  ]);
};
