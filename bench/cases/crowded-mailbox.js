const fs = require('node:fs');
const path = require('node:path');
const { orderFiles } = require('../inputs/orders');
const { feed, place, totalItems, warmed } = require('../load/mailbox');
const { checkOutput } = require('../output');
const { configOf, PROMPT, toFiles } = require('../routes');

exports.about = 'The cost of each of 10,000 files, with 100,000 others in the mailbox';

const costs =
  (against) =>
  ({ alone, crowded }) => [
    { value: 1e6 / crowded.rate, unit: 'µs/file', baseline: 1e6 / alone.rate, against, atMost: 1.1, usage: crowded },
  ];

exports.run = async (bench) => {
  const inputs = warmed(orderFiles, bench.count(10_000));
  const others = orderFiles(bench.count(100_000), 3);
  /** `before(product, inbox)` gives the inputs that it has had delivered. */
  const side = (settings, before) => async (trial) => {
    const product = await trial.product(
      configOf({ from: [{ folder: { path: 'inbox', ...PROMPT, ...settings } }] }, toFiles),
    );
    const earlier = await before(product, product.installation.path('inbox'));
    const figures = await feed(product, inputs);
    checkOutput(product.installation.path('outbox'), totalItems([...earlier, ...inputs]));
    return figures;
  };
  const ignoring = (crowd) => side({ match: 'order-[12]-*' }, (_, inbox) => (place(crowd, inbox), []));
  const unmatched = { alone: ignoring({ files: [] }), crowded: ignoring(others) };
  await bench.compare('crowded-mailbox: others that do not match', unmatched, costs('no others'));

  // Both sides take the others, so that they are equally warm.
  const keeping = (stay) =>
    side({ after: 'keep' }, async (product, inbox) => {
      await feed(product, [others]);
      if (!stay)
        await product.frozen(() => others.files.forEach((file) => fs.rmSync(path.join(inbox, path.basename(file)))));
      return [others];
    });
  const kept = { alone: keeping(false), crowded: keeping(true) };
  await bench.compare('crowded-mailbox: others that were taken and kept', kept, costs('no others'));

  const flood = (files) => async (trial) => {
    const product = await trial.product(configOf({ from: [{ folder: { path: 'inbox', ...PROMPT } }] }, toFiles));
    const figures = await feed(product, [inputs[0], files]);
    checkOutput(product.installation.path('outbox'), totalItems([inputs[0], files]));
    return figures;
  };
  const floods = { alone: flood(inputs[1]), crowded: flood(others) };
  await bench.compare('crowded-mailbox: others that wait', floods, costs('10,000 waiting'));
};
