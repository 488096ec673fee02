// The plain script for packed files: streams each through its library into the outbox, and syncs it. It stores nothing.
const fs = require('node:fs');
const path = require('node:path');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const openpgp = require('openpgp');
const yauzl = require('yauzl');
const yazl = require('yazl');
const { emptyInbox } = require('./inbox');

const webStreamOf = (file) => ReadableStream.from(fs.createReadStream(file, { highWaterMark: 2 ** 18 }));

const STREAMS = {
  async decrypt(file, key) {
    const config = { allowUnauthenticatedStream: true };
    const message = await openpgp.readMessage({ binaryMessage: webStreamOf(file), config });
    const keys = { decryptionKeys: key, verificationKeys: key };
    return (await openpgp.decrypt({ message, ...keys, expectSigned: true, format: 'binary', config })).data;
  },
  async encrypt(file, key) {
    const message = await openpgp.createMessage({ binary: webStreamOf(file) });
    return openpgp.encrypt({ message, encryptionKeys: key, signingKeys: key, format: 'binary' });
  },
  async unzip(file) {
    const archive = await yauzl.openPromise(file);
    for await (const entry of archive.eachEntry()) return await archive.openReadStreamPromise(entry);
  },
  async zip(file) {
    const archive = new yazl.ZipFile();
    archive.addFile(file, path.basename(file));
    archive.end();
    return archive.outputStream;
  },
};

exports.run = async ({ action, keyFile, ...folders }) => {
  const key = await openpgp.readPrivateKey({ armoredKey: fs.readFileSync(keyFile, 'utf8') });
  return emptyInbox(folders, async (file) => {
    const output = fs.createWriteStream(path.join(folders.outbox, path.basename(file)), { flush: true });
    await pipeline(Readable.from(await STREAMS[action](file, key), { objectMode: false }), output);
    return 1;
  });
};
