// A partner's server, with the places `in` and `out`. `at(place)` gives the settings of a source or destination there.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { inParallel } = require('../baselines/inbox');
const { checkOutput, countLines } = require('../output');
const { place } = require('./mailbox');

async function sftp(trial) {
  const { root, settings } = await trial.keep(require('../../testing/sftp-server').startSftpServer());
  for (const name of ['in', 'out']) fs.mkdirSync(path.join(root, name));
  return {
    server: { ...settings, path: root },
    at: (name) => ({ ...settings, path: path.join(root, name) }),
    outbox: path.join(root, 'out'),
    put: (input) => place(input, path.join(root, 'in')),
    checkOutput: (lines) => checkOutput(path.join(root, 'out'), lines),
  };
}

async function s3(trial) {
  const server = await trial.keep(require('../../testing/s3-server').startS3Server());
  return {
    server: server.settings,
    env: server.env,
    at: (name) => ({ ...server.settings, prefix: `${name}/` }),
    put: ({ files }) => inParallel(files, 16, (file) => server.put(`in/${path.basename(file)}`, fs.readFileSync(file))),
    async checkOutput(lines) {
      const counts = [];
      await inParallel(await server.keys('out/'), 16, async (key) => counts.push(countLines(await server.get(key))));
      assert.equal(
        counts.reduce((sum, count) => sum + count, 0),
        lines,
      );
    },
  };
}

module.exports = { s3, sftp };
