const { sep } = require('node:path');
const { default: Sequencer } = require('@jest/test-sequencer');

/**
 * Jest starts the slowest files first, but only after all that it has not timed yet, which it takes by their size. That
 * leaves some slow end-to-end files for last, while the other workers have nothing to do. Here they all come first.
 */
module.exports = class extends Sequencer {
  sort(tests) {
    const isEndToEnd = ({ path }) => path.includes(`${sep}e2e${sep}`);
    return super.sort(tests).sort((a, b) => isEndToEnd(b) - isEndToEnd(a));
  }
};
