// Sides that take lines from a folder to an instant HTTP receiver.
const assert = require('node:assert/strict');
const { configOf, fromFolder } = require('../routes');
const { feed, scriptOnFiles, totalItems } = require('./mailbox');

const CONCURRENCY = 64;

async function startReceiver(trial, settings) {
  const receiver = trial.process('load/receiver');
  return { url: await receiver.call('listen', settings), taken: () => receiver.call('taken') };
}

function received(inputs, side) {
  return async (trial) => {
    const { url, taken } = await startReceiver(trial);
    const figures = await side(trial, url);
    assert.equal(await taken(), totalItems(inputs));
    return figures;
  };
}

function undiciAlone(inputs) {
  return received(inputs, (trial, url) =>
    scriptOnFiles('undici', inputs, { writes: false, url, concurrency: CONCURRENCY })(trial),
  );
}

/** Its figures include `longestScriptMs`, from the store's log of slow commands. */
function productToReceiver(destination, inputs) {
  return received(inputs, async (trial, url) => {
    const product = await trial.product(
      configOf(fromFolder, { ...destination, concurrency: CONCURRENCY, http: { url } }),
    );
    await product.store.call('CONFIG', 'SET', 'slowlog-log-slower-than', 1000, 'slowlog-max-len', 100_000);
    const figures = await feed(product, inputs);
    const slow = await product.store.call('SLOWLOG', 'GET', -1);
    return { ...figures, longestScriptMs: Math.max(0, ...slow.map(([, , microseconds]) => microseconds / 1000)) };
  });
}

module.exports = { CONCURRENCY, productToReceiver, startReceiver, undiciAlone };
