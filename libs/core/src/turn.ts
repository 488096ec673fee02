import { setImmediate as nextTurn } from 'node:timers/promises';

// Requests, store replies and lease renewals share the event loop with long synchronous work, which therefore runs in
// turns. A turn lasts as long as the others took before it, within these bounds, so that neither side starves.
const SHORTEST_MS = 1;
const LONGEST_MS = 15;

let endsMs = 0;
let pause: Promise<void> | undefined;

async function nextOwnTurn(): Promise<void> {
  const leftMs = performance.now();
  await nextTurn();
  const backMs = performance.now();
  endsMs = backMs + Math.min(LONGEST_MS, Math.max(SHORTEST_MS, backMs - leftMs));
  pause = undefined;
}

/** A promise to await if the turn has been over for `graceMs`, and otherwise nothing. */
export function pauseIfDue(graceMs = 0): Promise<void> | undefined {
  return performance.now() < endsMs + graceMs ? undefined : (pause ??= nextOwnTurn());
}
