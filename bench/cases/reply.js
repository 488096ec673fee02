const assert = require('node:assert/strict');
const { startReceiver } = require('../load/delivery');
const { wrk } = require('../load/wrk');
const { configOf, fromHttp } = require('../routes');
const { rates } = require('../table');

exports.about = 'Batched request/reply at 64 connections, with an instant receiver';

/** Counts the replies that callers got, and then checks that callers who ask at once each get their own. */
async function ask(trial, url, seconds, meter = () => () => ({})) {
  await wrk(trial, url, Math.ceil(seconds / 3));
  const used = meter();
  const load = await wrk(trial, url, seconds);
  const figures = { rate: load.accepted / load.seconds, p99Ms: load.p99Ms, ...used() };
  const call = async (_, id) => {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify({ id }) });
    assert.deepEqual(await response.json(), { id, price: 12.5 });
  };
  await Promise.all(Array.from({ length: 20 }, call));
  return figures;
}

exports.run = (bench) => {
  const seconds = bench.seconds(6);
  const jobs = async (trial) => {
    const [{ url }, { socket }] = [await startReceiver(trial, { quotes: true }), await trial.store()];
    return ask(trial, await trial.process('baselines/job-per-request').call('listen', { url, socket }), seconds);
  };
  const batchesOf = (count) => async (trial) => {
    const { url } = await startReceiver(trial, { quotes: true });
    const out = { batch: { count }, write: { format: 'json' }, http: { url, results: { each: 'results' } } };
    const product = await trial.product(configOf({ ...fromHttp, reply: { destination: 'out' } }, out));
    return ask(trial, product.url, seconds, () => product.meter());
  };
  // 64 callers fill a batch of 32 at once. They never fill one of 1,000, which waits out the default window.
  const sides = { jobs, filled: batchesOf(32), unfilled: batchesOf(1000) };
  return bench.compare('reply', sides, ({ jobs, filled, unfilled }) => [
    rates(filled, jobs, 'a job per request', { what: 'batches of 32 or 20 ms', unit: 'replies/s', atLeast: 2 }),
    { what: 'their p99', value: filled.p99Ms, unit: 'ms', baseline: jobs.p99Ms, against: 'a job per request' },
    rates(unfilled, jobs, 'a job per request', { what: 'batches of 1,000 or 20 ms', unit: 'replies/s', atLeast: 1.5 }),
  ]);
};
