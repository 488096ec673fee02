const { createHash } = require('node:crypto');

/** A repeatable stream of choices. Each `purpose` has its own, so that one part's draws do not shift another's. */
function randomOf(seed, purpose) {
  let state = createHash('sha1').update(`${seed} ${purpose}`).digest().readInt32LE() || 1;
  const fraction = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (share) => fraction() < share,
    pick: (list) => list[between(0, list.length - 1)],
    shuffled: (list) =>
      list
        .map((value) => [fraction(), value])
        .sort(([a], [b]) => a - b)
        .map(([, value]) => value),
  };
}

module.exports = { randomOf };
