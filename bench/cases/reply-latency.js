const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { request } = require('undici');
const { median } = require('../bench');
const { orders } = require('../inputs/orders');
const { startReceiver } = require('../load/delivery');
const { configOf, fromHttp } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = 'What an idle, unbatched request/reply route adds to one call';

async function callOneByOne(url, calls) {
  const orderAt = orders(1);
  const timesMs = [];
  for (let index = 0; index < 3 * calls; index++) {
    // The first two thirds warm up. After them, the route has time to fall idle.
    if (index >= 2 * calls) await sleep(30);
    const order = orderAt(index);
    const elapsed = stopwatch();
    const headers = { 'content-type': 'application/json' };
    const answer = await (await request(url, { method: 'POST', headers, body: JSON.stringify(order) })).body.json();
    timesMs.push(elapsed() * 1000);
    assert.equal(answer.id, order.id);
  }
  return { medianMs: median(timesMs.slice(-calls)), slowestMs: Math.max(...timesMs.slice(-calls)) };
}

exports.run = (bench) => {
  const calls = bench.count(150);
  const direct = async (trial) => callOneByOne((await startReceiver(trial, { quotes: true })).url, calls);
  const product = async (trial) => {
    const { url } = await startReceiver(trial, { quotes: true });
    const config = configOf(
      { ...fromHttp, reply: { destination: 'out' } },
      { write: { format: 'json' }, http: { url } },
    );
    return callOneByOne((await trial.product(config)).url, calls);
  };
  const both = { unit: 'ms', against: 'a direct call' };
  return bench.compare('reply-latency', { direct, product }, ({ direct, product }) => [
    { what: 'median', value: product.medianMs, baseline: direct.medianMs, ...both },
    { what: 'slowest', value: product.slowestMs, baseline: direct.slowestMs, ...both },
    { what: 'added', value: product.medianMs - direct.medianMs, unit: 'ms', under: 10 },
  ]);
};
