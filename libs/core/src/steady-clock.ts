let latestMs = 0;
let setBackMs = 0;

/**
 * The time of day plus all that the clock has been set back by, for measuring waits within a process. Unlike
 * `performance.now()`, it also counts the time for which the machine was suspended.
 */
export function steadyNow(): number {
  const nowMs = Date.now();
  if (nowMs < latestMs) setBackMs += latestMs - nowMs;
  latestMs = nowMs;
  return nowMs + setBackMs;
}
