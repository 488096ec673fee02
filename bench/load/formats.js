const { median } = require('../bench');
const { FORMAT_NAMES, formatInput } = require('../inputs/formats');
const { peakBytes, stopwatch } = require('../usage');

const SMALL_BYTES = 1e6;
const PASSES = 15;

/** A side that gives `msPerMb`. `direction` is `read` or `write`. Without `sizeBytes`, it is the median over 1 MB. */
function codec(format, direction, { sizeBytes, module = 'load/codec' } = {}) {
  return async (trial) => {
    const small = formatInput(format, SMALL_BYTES);
    const timed = sizeBytes ? [formatInput(format, sizeBytes)] : Array(PASSES).fill(small);
    const child = trial.process(module, { execArgv: trial.profileArgs });
    const passes = [];
    for (const input of [...Array(PASSES).fill(small), ...timed]) {
      const elapsed = stopwatch();
      const bytes = await child.call(direction, input, small);
      passes.push((elapsed() * 1000) / (bytes / 1e6));
    }
    return { msPerMb: median(passes.slice(PASSES)), peakBytes: peakBytes(child.pid) };
  };
}

/** Compares each format and direction with the side that `baselineOf` gives. */
async function compareFormats(bench, { name, sizeBytes, baselineOf, against, atMost }) {
  for (const format of FORMAT_NAMES) {
    for (const direction of ['read', 'write']) {
      const sides = { baseline: baselineOf(format, direction), product: codec(format, direction, { sizeBytes }) };
      await bench.compare(`${name}: ${direction} ${format}`, sides, ({ baseline, product }) => [
        {
          value: product.msPerMb,
          unit: 'ms/MB',
          baseline: baseline.msPerMb,
          against: against(baseline, direction),
          atMost,
          usage: product,
        },
      ]);
    }
  }
}

module.exports = { codec, compareFormats };
