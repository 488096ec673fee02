// A wrapper that has several members, and whose output differs each time, as an archive and encryption do.
const { randomUUID } = require('node:crypto');
const { buffer, text } = require('node:stream/consumers');

/** A line that starts it, a line of base64 for each member, and a line that ends it. */
const pack = (...members) =>
  ['PARTS ' + randomUUID(), ...members.map((one) => Buffer.from(one).toString('base64')), '.'].join('\n');

async function* decoded(line) {
  yield Buffer.from(line, 'base64');
}

const wrapper = {
  name: 'parts',
  extension: 'parts',
  contentType: 'application/x-parts',
  hasMembers: true,
  isRepeatable: false,
  recognizes: (head) => head.startsWith('PARTS '),
  async *unwrap(chunks) {
    const [first, ...lines] = (await text(chunks)).split('\n');
    if (!wrapper.recognizes(first)) throw new Error('its first line is wrong');
    for (const line of lines.slice(0, -1)) yield { chunks: decoded(line) };
    if (lines.length < 2 || lines.at(-1) !== '.') throw new Error('it is cut short');
  },
  async *wrap(chunks) {
    yield Buffer.from(pack(await buffer(chunks)));
  },
};

module.exports = { pack, wrapper };
