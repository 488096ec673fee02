// Files of orders as a partner's gpg and zip pack them.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { Gpg } = require('../../testing/gpg');
const { cached } = require('./cache');

function withGpg(work) {
  const gpg = new Gpg();
  try {
    work(gpg);
  } finally {
    gpg.stop();
  }
}

/** One key stands for both partners. */
const keyFile = () =>
  cached('key.asc', (file) => withGpg((gpg) => fs.copyFileSync(gpg.makeKey('bench').private, file)));

/** Signed, compressed at that `level`, and encrypted. */
function encrypted(source, level) {
  const options = `-se -r bench@ -z ${level}`.split(' ');
  return cached(`${level}-${path.basename(source)}.pgp`, (file) =>
    withGpg((gpg) => {
      gpg.run(['--import', keyFile()]);
      gpg.run([...options, '--output', file, source]);
    }),
  );
}

const zipped = (source) => cached(`${path.basename(source)}.zip`, (file) => execFileSync('zip', ['-qj', file, source]));

module.exports = { encrypted, keyFile, zipped };
