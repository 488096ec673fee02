const { setTimeout: sleep } = require('node:timers/promises');

/** Polls until `condition` gives something truthy without throwing, and gives that. `what` may be a function. */
async function until(what, condition, timeoutMs = 40_000) {
  const deadline = Date.now() + timeoutMs;
  for (let failure; ; await sleep(20)) {
    try {
      const found = await condition();
      if (found) return found;
    } catch (error) {
      failure = error;
    }
    if (Date.now() < deadline) continue;
    const text = typeof what === 'function' ? await what() : what;
    throw new Error(`Waited in vain for ${text}${failure ? `\nLast failure: ${failure.message}` : ''}`);
  }
}

module.exports = { until };
