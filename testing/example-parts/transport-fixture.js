const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

async function log() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-log-'));
  const file = path.join(folder, 'log');
  fs.writeFileSync(file, '');
  return {
    settings: { file },
    secrets: [],
    send: (text) => fs.appendFileSync(file, `${text}\n`),
    received: () => fs.readFileSync(file, 'utf8').match(/.*\n/g) ?? [],
    stop: () => fs.rmSync(folder, { recursive: true }),
  };
}

module.exports = { source: log, target: log };
