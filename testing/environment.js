const { TestEnvironment } = require('jest-environment-node');

/** A test file's `process` is a copy that never emits `exit`, so leftovers.js is told of the file's end from here. */
module.exports = class extends TestEnvironment {
  async teardown() {
    this.global.clearLeftovers?.();
    await super.teardown();
  }
};
