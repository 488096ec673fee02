const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { removeAtEnd } = require('./leftovers');
const { program } = require('./programs');

/**
 * A time of day that runs as usual, and that a test can put forward. A test can then use windows and timeouts that are too
 * long for any machine to overrun, and need not wait for them. Timers are not affected.
 *
 * A store keeps this time if it is started with `serverEnv`, and a Node process with `nodeEnv`.
 */
function makeClock() {
  const dir = removeAtEnd(fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-clock-')));
  const file = path.join(dir, 'offset');
  let offsetSeconds = 0;
  const advance = (ms) => {
    offsetSeconds += Math.round(ms / 1000);
    fs.writeFileSync(`${file}.next`, `${offsetSeconds < 0 ? '' : '+'}${offsetSeconds}\n`);
    fs.renameSync(`${file}.next`, file);
  };
  advance(0);
  const library = ['lib', 'root/usr/lib']
    .map((lib) => path.join(program('faketime'), '../..', lib, `${os.machine()}-linux-gnu/faketime/libfaketime.so.1`))
    .find(fs.existsSync);
  return {
    serverEnv: {
      LD_PRELOAD: library,
      FAKETIME_TIMESTAMP_FILE: file,
      FAKETIME_NO_CACHE: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
    },
    nodeEnv: {
      NODE_OPTIONS: `--require ${JSON.stringify(path.join(__dirname, 'clock-preload.js'))}`,
      FAKETIME_TIMESTAMP_FILE: file,
    },
    /** In whole seconds. */
    advance,
    set: (time) => advance(Date.parse(time) - Date.now() - 1000 * offsetSeconds),
  };
}

module.exports = { makeClock };
