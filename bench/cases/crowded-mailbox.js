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
  const side =
    (settings, { taken = [], ignored }) =>
    async (trial) => {
      const from = [{ folder: { path: 'inbox', ...PROMPT, ...settings } }];
      const product = await trial.product(configOf({ from }, toFiles));
      if (ignored) place(ignored, product.installation.path('inbox'));
      const figures = await feed(product, [...taken, ...inputs]);
      checkOutput(product.installation.path('outbox'), totalItems([...taken, ...inputs]));
      return figures;
    };
  const kinds = [
    ['others that do not match', { match: 'order-[12]-*' }, { ignored: others }],
    ['others that were taken and kept', { after: 'keep' }, { taken: [others] }],
  ];
  for (const [name, settings, crowd] of kinds) {
    const sides = { alone: side(settings, {}), crowded: side(settings, crowd) };
    await bench.compare(`crowded-mailbox: ${name}`, sides, costs('no others'));
  }

  const flood = (files) => async (trial) => {
    const product = await trial.product(configOf({ from: [{ folder: { path: 'inbox', ...PROMPT } }] }, toFiles));
    const figures = await feed(product, [inputs[0], files]);
    checkOutput(product.installation.path('outbox'), totalItems([inputs[0], files]));
    return figures;
  };
  const floods = { alone: flood(inputs[1]), crowded: flood(others) };
  await bench.compare('crowded-mailbox: others that wait', floods, costs('10,000 waiting'));
};
