const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { Gpg } = require('../../testing/gpg');
const { orderLines } = require('../inputs/orders');
const { encrypted, keyFile, zipped } = require('../inputs/packed');
const { feed, place, timeRuns, warmed } = require('../load/mailbox');
const { warmMemory } = require('../load/memory');
const { visibleFiles } = require('../output');
const { configOf, fromFolder } = require('../routes');

exports.about = 'A file of 150 MB into and out of PGP and zip, and the memory for an encrypted one of 1 GB';

const ORDERS_IN_A_GB = 3_400_000;
const same = (file) => file;
const sizeOf = (file) => fs.statSync(file).size;

function decryptedByGpg(file) {
  const gpg = new Gpg();
  try {
    gpg.run(['--import', keyFile()]);
    gpg.run(['--output', `${file}.plain`, '--decrypt', file]);
    return `${file}.plain`;
  } finally {
    gpg.stop();
  }
}

function unzipped(file) {
  execFileSync('sh', ['-c', 'unzip -p "$0" > "$0.plain"', file]);
  return `${file}.plain`;
}

/** What makes the input from a plain file (`pack`), and a plain file from the output (`unpack`). */
function workloads() {
  const key = keyFile();
  const decrypting = { action: 'decrypt', library: 'openpgp', read: { pgp: { key, signedBy: key } } };
  return {
    'PGP in': { ...decrypting, pack: (file) => encrypted(file, 0) },
    'PGP in, compressed': { ...decrypting, pack: (file) => encrypted(file, 6) },
    'PGP out': {
      action: 'encrypt',
      library: 'openpgp',
      write: { pgp: { to: key, signWith: key } },
      unpack: decryptedByGpg,
    },
    'zip in': { action: 'unzip', library: 'yauzl', read: { compress: 'zip' }, pack: zipped },
    'zip out': { action: 'zip', library: 'yazl', write: { compress: 'zip' }, unpack: unzipped },
  };
}

function sidesFor({ action, read, write, pack = same, unpack = same }, makeInputs) {
  const side = (move) => async (trial) => {
    const plain = makeInputs().map(({ files }) => files[0]);
    const inputs = plain.map((file) => ({ files: [pack(file)], items: 1 }));
    const putFor = (dir) => (input) => (
      place(input, path.join(dir, 'inbox')),
      warmMemory(3 * Math.min(2e8, sizeOf(plain.at(-1))))
    );
    const [dir, figures] = await move(trial, inputs, putFor);
    const outputs = visibleFiles(path.join(dir, 'outbox'))
      .map(unpack)
      .sort((a, b) => sizeOf(a) - sizeOf(b));
    assert.equal(outputs.length, plain.length);
    outputs.forEach((file, at) => execFileSync('cmp', [file, plain[at]]));
    return { ...figures, rate: sizeOf(plain.at(-1)) / 1e6 / figures.seconds };
  };
  return {
    library: side(async (trial, inputs, putFor) => {
      const dir = trial.folder('archive', 'outbox');
      const folders = Object.fromEntries(['inbox', 'archive', 'outbox'].map((name) => [name, path.join(dir, name)]));
      const settings = { action, keyFile: keyFile(), ...folders };
      return [dir, await timeRuns(trial.process('baselines/wrappers'), inputs, settings, putFor(dir))];
    }),
    product: side(async (trial, inputs, putFor) => {
      const route = { ...fromFolder, read: { format: 'raw', ...read } };
      const product = await trial.product(configOf(route, { write, folder: { path: 'outbox' } }));
      const outbox = product.installation.path('outbox');
      fs.mkdirSync(outbox, { recursive: true });
      return [product.installation.dir, await feed(product, inputs, { put: putFor(product.installation.dir), outbox })];
    }),
  };
}

exports.run = async (bench) => {
  const all = workloads();
  for (const [name, workload] of Object.entries(all)) {
    const sides = sidesFor(workload, () => warmed(orderLines, bench.count(500_000)));
    const against = `${workload.library} alone`;
    await bench.compare(`wrappers: ${name}`, sides, ({ library, product }) => [
      { value: product.rate, unit: 'MB/s', baseline: library.rate, against, atLeast: 0.6, usage: product },
    ]);
  }
  const { product } = sidesFor({ ...all['PGP in, compressed'], ...all['PGP out'] }, () => [
    orderLines(bench.count(ORDERS_IN_A_GB)),
  ]);
  await bench.compare('wrappers: 1 GB, decrypted and encrypted again', { product }, (figures) => [
    { what: 'peak memory', value: figures.product.peakBytes / 1e6, unit: 'MB', under: 400, usage: figures.product },
  ]);
};
