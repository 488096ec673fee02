const { setFlagsFromString } = require('node:v8');
const { runInContext } = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');
const { OPTIMIZE_LATE } = require('./engine');

setFlagsFromString(OPTIMIZE_LATE);

/** No test replaces these, as fake timers do `Date`. */
const CONSTANT_GLOBALS = [
  ...['Array', 'BigInt', 'Boolean', 'Buffer', 'Error', 'JSON', 'Map', 'Math', 'Number', 'Object', 'Promise', 'Reflect'],
  ...['RegExp', 'Set', 'String', 'Symbol', 'Uint8Array', 'WeakMap', 'isFinite', 'isNaN', 'parseFloat', 'parseInt'],
];

module.exports = class extends TestEnvironment {
  /** In a test file's context, each use of a global's name is a slow call into Node, unless a constant has that name. */
  async setup() {
    await super.setup();
    runInContext(`const { ${CONSTANT_GLOBALS} } = globalThis;`, this.getVmContext());
  }

  /** A test file's `process` is a copy that never emits `exit`, so leftovers.js is told of the file's end from here. */
  async teardown() {
    // Without workers, a file that has not loaded leftovers.js inherits the function of the whole run.
    if (this.global.clearLeftovers !== globalThis.clearLeftovers) this.global.clearLeftovers?.();
    await super.teardown();
  }
};
