const { productOnIdocs } = require('../as400');
const { idocPacket } = require('../inputs/idocs');
const { orderFiles, orderLines } = require('../inputs/orders');
const { feed, place, productOnFiles, totalItems } = require('../load/mailbox');
const { checkOutput } = require('../output');
const { configOf, fromFolder, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = 'Ten times the usual lines, IDocs, small files and paused backlog';
exports.long = true;

const lines = configOf(fromFolder, toFiles);

/** Times the delivery of what was taken in during a pause. */
function pausedBacklog([warmUp, input]) {
  return async (trial) => {
    const product = await trial.product(lines);
    const total = totalItems([warmUp, input]);
    await feed(product, [warmUp]);
    await product.order('pause');
    place(input, product.installation.path('inbox'));
    await product.reaches(({ items }) => items === total);
    const [elapsed, used] = [stopwatch(), product.meter()];
    await product.order('resume');
    await product.drain(total);
    const figures = { seconds: elapsed(), ...used() };
    checkOutput(product.installation.path('outbox'), total);
    return figures;
  };
}

const KINDS = {
  lines: [orderLines, 1_000_000, (inputs) => productOnFiles(lines, inputs)],
  'IDoc XML': [idocPacket, 30_000, productOnIdocs],
  'small files': [orderFiles, 10_000, (inputs) => productOnFiles(configOf({ from: fromFolder.from }, toFiles), inputs)],
  // Ten times this fits under the default `backlog`.
  'paused backlog': [orderLines, 80_000, pausedBacklog],
};

exports.run = async (bench) => {
  for (const [name, [make, usualItems, sideFor]] of Object.entries(KINDS)) {
    const items = bench.count(usualItems);
    const times = (factor) => (trial) => sideFor([make(Math.ceil(items / 5), 2), make(factor * items)])(trial);
    const against = `${items.toLocaleString('en-US')} items`;
    await bench.compare(`tenfold: ${name}`, { usual: times(1), tenfold: times(10) }, ({ usual, tenfold }) => [
      { value: tenfold.seconds, unit: 's', baseline: usual.seconds, against, atMost: 11, usage: tenfold },
      {
        what: 'peak memory',
        value: tenfold.peakBytes / 1e6,
        unit: 'MB',
        baseline: usual.peakBytes / 1e6,
        against,
        under: 300,
      },
    ]);
  }
};
