const fs = require('node:fs/promises');
const path = require('node:path');
const { inParallel } = require('./inbox');

/** As a destination's default `concurrency`. */
const UPLOADS_AT_ONCE = 8;
const DOWNLOADS_AT_ONCE = 32;

/** A baseline that moves files `in` from a server or `out` to it, through the client that `connect` gives. */
function transfers(connect) {
  let client;
  const pull = async (name, { outbox }) => {
    await client.download(name, path.join(outbox, name));
    const file = await fs.open(path.join(outbox, name));
    await file.sync();
    await file.close();
    await client.archive(name);
  };
  const push = async (name, { inbox, archive }) => {
    await client.upload(path.join(inbox, name), name);
    await fs.rename(path.join(inbox, name), path.join(archive, name));
  };
  return {
    /** Gives the number of files in the server's `in`. */
    async list({ server }) {
      client ??= await connect(server);
      return (await client.list()).length;
    },
    async run({ server, direction, ...folders }) {
      client ??= await connect(server);
      const [names, atOnce, move] =
        direction === 'in'
          ? [await client.list(), DOWNLOADS_AT_ONCE, pull]
          : [await fs.readdir(folders.inbox), UPLOADS_AT_ONCE, push];
      await inParallel(names, atOnce, (name) => move(name, folders));
      return names.length;
    },
  };
}

module.exports = { transfers };
