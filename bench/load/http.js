// Sides that take wrk's load for `seconds`, after a warm-up.
const assert = require('node:assert/strict');
const { checkOutput } = require('../output');
const { stopwatch } = require('../usage');
const { wrk } = require('./wrk');

/** `drain()` waits until all that was accepted is delivered, and gives the number of messages delivered so far. */
async function flood(trial, url, seconds, { drain, meter = () => () => ({}), shape }) {
  await wrk(trial, url, Math.ceil(seconds / 3), shape);
  const before = await drain();
  const used = meter();
  const load = await wrk(trial, url, seconds, shape);
  const draining = stopwatch();
  const total = await drain();
  const items = total - before;
  // wrk does not count the requests that are under way when it stops.
  assert.ok(items >= load.accepted, `${load.accepted} were accepted, but ${items} delivered`);
  return { ...load, total, items, rate: items / (load.seconds + draining()), ...used() };
}

/** Each message becomes `parts` items. */
function floodProduct(trial, product, seconds, { shape, parts = 1 } = {}) {
  const drain = async () => {
    const { messages, destinations } = await product.drain(0);
    assert.equal(destinations.out.delivered, messages * parts);
    return messages;
  };
  return flood(trial, product.url, seconds, { drain, meter: () => product.meter(), shape });
}

/** Millrace, from HTTP to a folder. */
function productOnHttp(config, seconds, { shape, parts = 1, ...options } = {}) {
  return async (trial) => {
    const product = await trial.product(config, options);
    const figures = await floodProduct(trial, product, seconds, { shape, parts });
    checkOutput(product.installation.path('outbox'), figures.total * parts);
    return figures;
  };
}

/** A baseline with `listen(settings)`, which gives its URL, and `drain()`. */
async function floodServer(trial, name, seconds, settings, shape) {
  const server = trial.process(`baselines/${name}`);
  return flood(trial, await server.call('listen', settings), seconds, { drain: () => server.call('drain'), shape });
}

const bareFastify = (seconds, shape) => (trial) => floodServer(trial, 'fastify', seconds, {}, shape);

module.exports = { bareFastify, floodProduct, floodServer, productOnHttp };
