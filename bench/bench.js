const { printFailure, printRow } = require('./table');
const { Trial } = require('./trial');

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function medians(rounds) {
  return Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, median(rounds.map((round) => round[name]))]));
}

/** What a case is given: the sizes of this run, and the way to measure and print. */
class Bench {
  constructor(options) {
    this.options = options;
  }

  count(usual) {
    return Math.ceil(usual * this.options.scale);
  }

  /** In whole seconds, as wrk needs. */
  seconds(usual) {
    return Math.max(1, Math.round(usual * this.options.scale));
  }

  /** Runs `side(trial)` once, and gives its figures: an object of numbers. */
  async once(name, side) {
    const trial = (this.trial = new Trial(name, this.options.profile));
    try {
      return await side(trial);
    } finally {
      await trial.close();
    }
  }

  /** A baseline for many comparisons. With one round there is nothing to alternate, so it is measured once. */
  shared(side) {
    let figures;
    return this.options.rounds > 1 ? side : (trial) => (figures ??= side(trial));
  }

  /**
   * Runs the sides in turn, round after round, and prints the rows that `rowsOf` makes of their median figures. A row is
   * described in table.js. A failure is printed too, and the run goes on.
   */
  async compare(name, sides, rowsOf) {
    if (!this.options.only.test(name)) return;
    try {
      const results = Object.entries(sides).map(([label, side]) => ({ label, side, rounds: [] }));
      for (let round = 0; round < this.options.rounds; round++) {
        for (const { label, side, rounds } of results) rounds.push(await this.once(`${name} ${label}`, side));
      }
      const figures = Object.fromEntries(results.map(({ label, rounds }) => [label, medians(rounds)]));
      for (const row of rowsOf(figures)) printRow(name, row);
    } catch (error) {
      printFailure(name, error);
    }
  }
}

module.exports = { Bench, median };
