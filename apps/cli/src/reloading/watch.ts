import { setTimeout as sleep } from 'node:timers/promises';
import { differ, settleMs, stampsOf, type Stamps } from './stamps';

const LOOK_EVERY_MS = 500;
/** Keeps the cost of looking small where there are many files. */
const PAUSE_PER_FILE_MS = 2;

/**
 * Calls `reload` whenever the files differ from those last `read`, and have settled. It looks instead of listening, since
 * file systems report neither a swapped link nor a change made on another machine.
 */
export async function watch(read: { stamps: Stamps }, reload: () => Promise<unknown>): Promise<never> {
  let [seen, seenSinceMs] = [read.stamps, performance.now()];
  for (;;) {
    await sleep(Math.max(LOOK_EVERY_MS, PAUSE_PER_FILE_MS * seen.size), undefined, { ref: false });
    const present = await stampsOf(read.stamps.keys());
    if (differ(present, seen) || present.size !== seen.size) seenSinceMs = performance.now();
    seen = present;
    if (performance.now() - seenSinceMs >= settleMs(read.stamps, present) && differ(present, read.stamps))
      await reload();
  }
}
