const { createHash } = require('node:crypto');
const waiting = require('../../../../../testing/until');
const { connect } = require('../connect');

const kept = [];
afterEach(async () => {
  for (const thing of kept.splice(0).reverse()) await (thing.stop ? thing.stop() : thing.close());
});

/** Stops or closes it after the test. */
function keep(thing) {
  kept.push(thing);
  return thing;
}

function recordingLog() {
  const logged = [];
  const write = (level) => (fields, text) => logged.push({ level, text, ...fields });
  return { logged, log: { info: write('info'), warn: write('warn'), error: write('error') } };
}

/** A connection, with what it has `logged`. */
function open(settings, signal) {
  const { log, logged } = recordingLog();
  return keep(
    Object.assign(connect({ prefix: 'millrace', durability: 'disk', ...settings }, { log, signal }), { logged }),
  );
}

async function opened(settings) {
  const store = open(settings);
  await store.opened;
  return store;
}

const script = (name, source) => ({ name, source, sha: createHash('sha1').update(source).digest('hex') });
const until = (condition) => waiting.until(String(condition), condition);

module.exports = { keep, open, opened, recordingLog, script, until };
