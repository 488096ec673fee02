const { rates } = require('../table');

exports.about = 'A mapping of six plain paths';

exports.run = (bench) => {
  const by = (module) => async (trial) => {
    const child = trial.process('load/mapping', { execArgv: trial.profileArgs });
    await child.call('time', module, 0.5);
    return child.call('time', module, bench.seconds(2));
  };
  return bench.compare(
    'mapping',
    { jsonata: by('baselines/jsonata'), product: by('load/paths') },
    ({ jsonata, product }) => [rates(product, jsonata, 'JSONata', { atLeast: 20 })],
  );
};
