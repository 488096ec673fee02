const { setTimeout: sleep } = require('node:timers/promises');

/** A long wait asks less often, which leaves the cores to the tests that run beside it. */
const lessOften = (waitedMs) => Math.min(100, Math.max(20, waitedMs / 5));

/**
 * Polls until `condition` gives something truthy without throwing, and gives that. `what` may be a function. `pauseAfter`
 * gives the next pause from the time waited.
 */
async function until(what, condition, timeoutMs = 40_000, pauseAfter = lessOften) {
  const startMs = Date.now();
  for (let failure; ; await sleep(pauseAfter(Date.now() - startMs))) {
    try {
      const found = await condition();
      if (found) return found;
    } catch (error) {
      failure = error;
    }
    if (Date.now() < startMs + timeoutMs) continue;
    const text = typeof what === 'function' ? await what() : what;
    throw new Error(`Waited in vain for ${text}${failure ? `\nLast failure: ${failure.message}` : ''}`);
  }
}

module.exports = { until };
