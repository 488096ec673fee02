import { setTimeout as sleep } from 'node:timers/promises';

/** Waits that long, or less if `signal` aborts. */
export function rest(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.max(0, ms), undefined, { signal }).catch(() => undefined);
}
