const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { orderFiles } = require('../inputs/orders');
const { feed, totalItems } = require('../load/mailbox');
const partners = require('../load/partners');
const { checkOutput } = require('../output');
const { configOf, PROMPT, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = 'The cost of each of 10,000 files, with 100,000 others in a mailbox on SFTP or S3';
exports.long = true;

/** The clock starts with a look: the one before it has ended after `QUIET_MS`, and it falls due during `HELD_MS`. */
const [EVERY_MS, QUIET_MS, HELD_MS] = [8000, 7000, 3000];

/** Neither protocol can list only what is new, so any client pays this at each look, whether or not a file has come. */
async function timeListing(trial, kind, { server, env }, files) {
  const script = trial.process(`baselines/${kind}`, { env });
  await script.call('list', { server });
  const elapsed = stopwatch();
  assert.equal(await script.call('list', { server }), files);
  return elapsed();
}

exports.run = async (bench) => {
  const steps = {
    alone: [orderFiles(bench.count(20_000), 2), orderFiles(bench.count(10_000))],
    waiting: [orderFiles(bench.count(100_000), 3)],
    kept: [orderFiles(bench.count(10_000), 4)],
  };
  for (const kind of ['sftp', 's3']) {
    // One mailbox goes through all the steps, since filling a bucket takes minutes. A step's last input counts.
    const side = async (trial) => {
      const partner = await partners[kind](trial);
      const from = [{ [kind]: { ...partner.at('in'), ...PROMPT, every: `${EVERY_MS}ms`, after: 'keep' } }];
      const product = await trial.product(configOf({ from }, toFiles), { env: partner.env });
      const put = (input) => Promise.all([partner.put(input), sleep(HELD_MS)]);
      const costs = {};
      for (const [step, inputs] of Object.entries(steps)) {
        for (const input of inputs) {
          await sleep(QUIET_MS);
          costs[step] = 1e6 / (await feed(product, [input], { put })).rate;
        }
      }
      const items = totalItems(Object.values(steps).flat());
      checkOutput(product.installation.path('outbox'), items);
      await product.frozen(async () => (costs.listing = await timeListing(trial, kind, partner, items)));
      return costs;
    };
    await bench.compare(`crowded-server: ${kind}`, { side }, ({ side: { alone, waiting, kept, listing } }) => {
      const row = { unit: 'µs/file', baseline: alone, against: 'no others' };
      return [
        { ...row, what: 'others that wait', value: waiting, atMost: 1.1 },
        { ...row, what: 'others that were taken and kept', value: kept },
        { what: 'one listing by the client library alone', value: listing, unit: 's' },
      ];
    });
  }
};
