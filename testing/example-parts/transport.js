// A whole transport, as small as one can be. Its server is a text file that is only ever appended to, a line for each message.
const { appendFile, readFile } = require('node:fs/promises');
const { z } = require('zod');
const { sleepUnlessAborted } = require('#core');
const { localPath, withPaths } = require('#settings');

const settings = z.strictObject({ file: localPath.describe('The log.') });

/** Stores the lines after the partition's cursor, which counts the lines that are stored. */
async function takeNewLines(file, partition) {
  const lines = (await readFile(file, 'utf8')).split('\n').slice(0, -1);
  const first = Number((await partition.readCursor()) ?? 0);
  const offers = lines.slice(first).map((line, at) => {
    const body = Buffer.from(line);
    const cursor = { from: first + at > 0 ? String(first + at) : undefined, to: String(first + at + 1) };
    return { messages: [{ body, headers: {} }], bytes: body.length, cursor };
  });
  await Promise.all(offers.map((offer) => partition.append(offer)));
}

function listen({ file }, context) {
  const [partition, closing] = [context.partition(), new AbortController()];
  let following;
  async function follow() {
    while (!closing.signal.aborted) {
      await takeNewLines(file, partition).then(
        () => context.report('reading'),
        (error) => context.report('reading', error),
      );
      await sleepUnlessAborted(20, closing.signal);
    }
  }
  return { start: async () => void (following = follow()), close: () => (closing.abort(), following) };
}

function sendTo({ file }) {
  const send = ([{ body }]) =>
    appendFile(file, Buffer.isBuffer(body) ? body : body(), { flush: true }).then(
      () => [{ kind: 'delivered', answer: 'appended' }],
      (error) => [{ kind: 'failed', answer: error.message }],
    );
  return { send, discard: async () => {}, close: async () => {} };
}

module.exports = {
  kind: 'log',
  resolve: (written, projectFolder) => withPaths(written, projectFolder, 'file'),
  push: {
    settings: settings.describe('Follows a log.'),
    describe: ({ file }) => file,
    open: async (source, context) => listen(source, context),
  },
  target: {
    settings: settings.describe('Appends to a log.'),
    traits: () => ({}),
    describe: ({ file }) => file,
    open: async (target) => sendTo(target),
  },
};
