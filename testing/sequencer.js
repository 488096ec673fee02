const { sep } = require('node:path');
const { default: Sequencer } = require('@jest/test-sequencer');

/**
 * Jest starts the slowest files first, and takes those that it has not timed yet by their size. That leaves some short and
 * slow end-to-end files for last, while the other workers have nothing to do. Here they come first.
 */
module.exports = class extends Sequencer {
  sort(tests) {
    const isLikelySlow = ({ duration, path }) => duration === undefined && path.includes(`${sep}e2e${sep}`);
    return super.sort(tests).sort((a, b) => isLikelySlow(b) - isLikelySlow(a));
  }
};
