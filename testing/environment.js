const { TestEnvironment } = require('jest-environment-node');

/** A test file's `process` is a copy that never emits `exit`, so leftovers.js is told of the file's end from here. */
module.exports = class extends TestEnvironment {
  async teardown() {
    // Without workers, a file that has not loaded leftovers.js inherits the function of the whole run.
    if (this.global.clearLeftovers !== globalThis.clearLeftovers) this.global.clearLeftovers?.();
    await super.teardown();
  }
};
