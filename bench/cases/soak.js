const assert = require('node:assert/strict');
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { median } = require('../bench');
const { productOnHttp } = require('../load/http');
const { countLines, visibleFiles } = require('../output');
const { configOf, fromHttp, toFiles } = require('../routes');
const { residentBytes, storeBytes } = require('../usage');

exports.about = '20 minutes at half of the full HTTP load, and whether memory ends level';
exports.long = true;

const SAMPLES_PER_QUARTER = 60;
const QUARTERS = [0, 1, 2, 3];

/** Takes the files away as a receiver would, so that they do not fill the disk. Gives their number of items. */
function collect(outbox) {
  return visibleFiles(outbox).reduce((items, file) => {
    const lines = countLines(fs.readFileSync(file));
    fs.rmSync(file);
    return items + lines;
  }, 0);
}

async function soak(trial, config, rate, seconds) {
  const product = await trial.product(config);
  const outbox = product.installation.path('outbox');
  const used = product.meter();
  const samples = [];
  let collected = 0;
  const watch = async () => {
    for (const startMs = Date.now(), count = 4 * SAMPLES_PER_QUARTER; samples.length < count;) {
      await sleep(Math.max(0, startMs + ((samples.length + 1) * seconds * 1000) / count - Date.now()));
      samples.push({ process: residentBytes(product.gateway.pid), store: await storeBytes(product.store) });
      if (fs.existsSync(outbox)) collected += collect(outbox);
    }
  };
  const [{ accepted, refused }] = await Promise.all([
    trial.process('load/paced').call('post', product.url, rate, seconds),
    watch(),
  ]);
  await product.drain(accepted);
  assert.equal(collected + collect(outbox), accepted);

  const figures = { rate: accepted / seconds, refused, ...used() };
  for (const quarter of QUARTERS) {
    const taken = samples.splice(0, SAMPLES_PER_QUARTER);
    for (const name of ['process', 'store'])
      figures[name + quarter] = median(taken.map((sample) => sample[name])) / 1e6;
  }
  return figures;
}

exports.run = (bench) => {
  const config = configOf(fromHttp, toFiles);
  let fullRate;
  const sides = {
    full: async (trial) => ({ rate: (fullRate = (await productOnHttp(config, bench.seconds(10))(trial)).rate) }),
    half: (trial) => soak(trial, config, fullRate / 2, bench.seconds(1200)),
  };
  return bench.compare('soak', sides, ({ full, half }) => [
    { value: half.rate, unit: 'items/s', baseline: full.rate, against: 'full load', usage: half },
    { what: 'refused', value: half.refused, unit: 'requests', under: 1 },
    ...['process', 'store'].map((name) => ({
      what: `${name} memory is level (by quarter: ${QUARTERS.map((at) => Math.round(half[name + at])).join(', ')} MB)`,
      ...{
        value: half[`${name}3`],
        unit: 'MB',
        baseline: half[`${name}2`],
        against: 'the quarter before',
        atMost: 1.05,
      },
    })),
  ]);
};
