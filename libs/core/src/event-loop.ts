import { setImmediate as nextTurn } from 'node:timers/promises';

// Requests, store replies and lock renewals share the event loop with long synchronous work, which therefore runs in
// turns. A full turn lasts as long as the others took before it, within these bounds, so that neither side starves.
const SHORTEST_MS = 1;
const LONGEST_MS = 15;

// Work that has just begun takes a fraction of that, and so fills the moments in which callers wait for the store. Its
// turns grow to their full length if it does not keep up that way.
const FIRST_FRACTION = 0.05;
const FULL_AFTER_MS = 500;
/** After a break this long, work counts as just begun. */
const BREAK_MS = 30;

let beganMs = 0;
let endsMs = 0;
let pause: Promise<void> | undefined;

async function nextOwnTurn(): Promise<void> {
  const leftMs = performance.now();
  if (leftMs > endsMs + BREAK_MS) beganMs = leftMs;
  await nextTurn();
  const backMs = performance.now();
  const fraction = Math.min(1, FIRST_FRACTION + (backMs - beganMs) / FULL_AFTER_MS);
  endsMs = backMs + fraction * Math.min(LONGEST_MS, Math.max(SHORTEST_MS, backMs - leftMs));
  pause = undefined;
}

/** A promise to await if the turn has been over for `graceMs`, and otherwise nothing. */
export function pauseIfDue(graceMs = 0): Promise<void> | undefined {
  return performance.now() < endsMs + graceMs ? undefined : (pause ??= nextOwnTurn());
}
