// What the trading partner sends, and what is sent to it.
const { WAVE_MS, WAVES } = require('../plan');
const { randomOf } = require('../random');

/** Above the `n` of all other items. */
const FIRST_N = 1_000_000;
/** Every seed has each of these. A `miscount` is of one set, and the others break the envelope. */
const FLAWS = ['miscount', 'miscount', 'miscount', 'envelope count', 'no trailer'];
const DOCUMENTS = 3;

/** Gives `{ interchanges, invoices }`. The first come from the partner, and each of their sets is an item. */
function tradeOf({ seed, setup }) {
  const random = randomOf(seed, 'trade');
  let n = FIRST_N;
  const some = (count, make) => Array.from({ length: count }, (_, at) => make(at));
  const atMs = (wave) => wave * WAVE_MS + random.between(100, 700);
  const interchangesOf = ({ standard }) =>
    random.shuffled(some(WAVES, (at) => FLAWS[at])).map((flaw, wave) => {
      const groups = some(standard === 'x12' ? random.between(1, 2) : 1, () => ({
        control: ++n,
        sets: some(random.between(1, 4), () => ({ n: ++n })),
      }));
      const items = groups.flatMap(({ sets }) => sets);
      if (flaw === 'miscount') random.pick(items).miscounted = true;
      return {
        standard,
        source: `${standard} partner`,
        atMs: atMs(wave),
        control: ++n,
        groups,
        items,
        broken: flaw === 'miscount' ? undefined : flaw,
        asksTa1: standard === 'x12' && random.chance(0.4),
        byFile: random.chance(0.5),
      };
    });
  const invoicesOf = ({ standard }) =>
    some(WAVES, (wave) => ({
      standard,
      source: `${standard} biller`,
      atMs: atMs(wave),
      items: some(DOCUMENTS, () => ({ n: ++n })),
    }));
  return { interchanges: setup.trades.flatMap(interchangesOf), invoices: setup.trades.flatMap(invoicesOf) };
}

module.exports = { DOCUMENTS, tradeOf };
