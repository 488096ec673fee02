const { bareFastify, floodServer, productOnHttp } = require('../load/http');
const { checkOutput } = require('../output');
const { configOf, fromHttp, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = '300-byte JSON at 64 connections, to files by 20 keys in batches of 1,000 or 1 s';

exports.run = (bench) => {
  const seconds = bench.seconds(10);
  const jobs = async (trial) => {
    const [{ socket }, outbox] = [await trial.store(), trial.folder()];
    const figures = await floodServer(trial, 'job-per-message', seconds, { socket, outbox });
    checkOutput(outbox, figures.total);
    return figures;
  };
  const sides = { bare: bareFastify(seconds), jobs, product: productOnHttp(configOf(fromHttp, toFiles), seconds) };
  return bench.compare('http', sides, ({ bare, jobs, product }) => [
    rates(product, bare, 'bare Fastify', { atLeast: 0.7 }),
    rates(product, jobs, 'a job per message', { atLeast: 3 }),
    { what: 'p99', value: product.p99Ms, unit: 'ms', baseline: bare.p99Ms, against: 'bare Fastify', under: 20 },
    ...(product.refused > 0 ? [{ what: 'refused', value: product.refused, unit: 'requests' }] : []),
  ]);
};
