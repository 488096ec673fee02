const fs = require('node:fs');
const path = require('node:path');
const { orderFiles, orderLines } = require('../inputs/orders');
const { feed, place, timeRuns, totalItems, warmed } = require('../load/mailbox');
const { warmMemory } = require('../load/memory');
const partners = require('../load/partners');
const { checkOutput } = require('../output');
const { configOf, fromFolder, PROMPT, toFiles } = require('../routes');

exports.about = 'A file of 300 MB and 10,000 small ones, in and out, through SFTP and S3';
exports.long = true;

const RAW = { format: 'raw' };
const LARGE_FILE_TARGETS = { sftp: 0.55, s3: 0.7 };

/** Files are passed on unchanged, except that small ones that come in are batched, as in the small-files case. */
function configFor(kind, partner, direction, large) {
  if (direction === 'out') return configOf({ ...fromFolder, read: RAW }, { order: 'none', [kind]: partner.at('out') });
  const from = [{ [kind]: { ...partner.at('in'), ...PROMPT, every: '100ms' } }];
  return large ? configOf({ from, read: RAW }, { folder: toFiles.folder }) : configOf({ from }, toFiles);
}

function sidesFor(kind, direction, large, sized) {
  const inputs = sized.map(({ files }) => ({ files, items: files.length }));
  const side = (move) => async (trial) => {
    const partner = await partners[kind](trial);
    const putFor = (dir) => async (input) => {
      await (direction === 'in' ? partner.put(input) : place(input, path.join(dir, 'inbox')));
      if (large) warmMemory(3 * fs.statSync(input.files[0]).size);
    };
    const [dir, figures] = await move(trial, partner, putFor);
    if (direction === 'in') checkOutput(path.join(dir, 'outbox'), totalItems(sized));
    else await partner.checkOutput(totalItems(sized));
    return figures;
  };
  return {
    client: side(async (trial, { server, env }, putFor) => {
      const dir = trial.folder('archive', 'outbox');
      const folders = Object.fromEntries(['inbox', 'archive', 'outbox'].map((name) => [name, path.join(dir, name)]));
      const script = trial.process(`baselines/${kind}`, { env });
      return [dir, await timeRuns(script, inputs, { server, direction, ...folders }, putFor(dir))];
    }),
    product: side(async (trial, partner, putFor) => {
      const product = await trial.product(configFor(kind, partner, direction, large), { env: partner.env });
      const { dir } = product.installation;
      const outbox = direction === 'in' ? path.join(dir, 'outbox') : partner.outbox;
      if (outbox) fs.mkdirSync(outbox, { recursive: true });
      return [dir, await feed(product, inputs, { put: putFor(dir), outbox: large && outbox })];
    }),
  };
}

exports.run = async (bench) => {
  for (const large of [true, false]) {
    const inputs = large ? warmed(orderLines, bench.count(1_000_000)) : warmed(orderFiles, bench.count(10_000));
    const [perFile, unit] = large ? [fs.statSync(inputs[1].files[0]).size / 1e6, 'MB/s'] : [1, 'files/s'];
    for (const [kind, against] of Object.entries({ sftp: 'ssh2 alone', s3: 'the AWS SDK alone' })) {
      const atLeast = large ? LARGE_FILE_TARGETS[kind] : 0.5;
      for (const direction of ['in', 'out']) {
        const name = `transports: ${kind} ${direction}, ${large ? 'a large file' : 'small files'}`;
        await bench.compare(name, sidesFor(kind, direction, large, inputs), ({ client, product }) => [
          { value: product.rate * perFile, unit, baseline: client.rate * perFile, against, atLeast, usage: product },
        ]);
      }
    }
  }
};
