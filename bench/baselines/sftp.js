// ssh2 alone, on one connection.
const { once } = require('node:events');
const fs = require('node:fs');
const { promisify } = require('node:util');
const { Client } = require('ssh2');
const { transfers } = require('./transfers');

module.exports = transfers(async ({ host, port, user, privateKey, path }) => {
  const client = new Client().connect({ host, port, username: user, privateKey: fs.readFileSync(privateKey) });
  await once(client, 'ready');
  const sftp = await promisify(client.sftp).call(client.setNoDelay());
  const call = (name, ...args) => promisify(sftp[name]).apply(sftp, args);
  await call('mkdir', `${path}/archive`);
  return {
    list: async () => (await call('readdir', `${path}/in`)).map(({ filename }) => filename),
    download: (name, file) => call('fastGet', `${path}/in/${name}`, file),
    archive: (name) => call('rename', `${path}/in/${name}`, `${path}/archive/${name}`),
    async upload(file, name) {
      await call('fastPut', file, `${path}/out/.${name}`);
      await call('rename', `${path}/out/.${name}`, `${path}/out/${name}`);
    },
  };
});
