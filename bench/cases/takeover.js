const { splitterClaims } = require('../../testing/claims');
const { until } = require('../../testing/until');
const { configOf, fromFolder, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = 'How soon a splitter takes over the file of one that is killed';

/** With no delivery, the backlog fills and the first splitter waits in the middle of the file. */
async function killed(trial) {
  const config = configOf({ ...fromFolder, backlog: { items: 5000 } }, toFiles);
  const product = await trial.product(config, { roles: ['gateway,poller,repository'] });
  const first = await product.add('splitter');
  product.installation.write('inbox/large.ndjson', '{"region":"north"}\n'.repeat(200_000));
  await product.reaches(({ items }) => items >= 5000);
  await product.add('splitter');
  const claims = () => splitterClaims(product.store);
  const held = await until('a claim', claims);
  await first.kill();
  const elapsed = stopwatch();
  await until('the other splitter to take over', async () => ![held, ''].includes(await claims()));
  return { seconds: elapsed() };
}

exports.run = (bench) =>
  bench.compare('takeover', { killed }, ({ killed }) => [
    { value: killed.seconds, unit: 's', baseline: 4, against: "a job's lock", under: 10 },
  ]);
