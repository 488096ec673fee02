import { setImmediate as nextTurn } from 'node:timers/promises';

// Requests, store replies and lock renewals share the event loop with long synchronous work, which therefore runs in
// turns. A full turn lasts this share of what the others took before it, within these bounds. Delivery needs several
// rounds of the event loop for each batch, and falls behind the splitter if the turns are longer.
const SHARE = 0.4;
const SHORTEST_MS = 0.3;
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
  endsMs = backMs + fraction * Math.min(LONGEST_MS, Math.max(SHORTEST_MS, SHARE * (backMs - leftMs)));
  pause = undefined;
}

/** A promise to await if the turn has been over for `graceMs`, and otherwise nothing. */
export function pauseIfDue(graceMs = 0): Promise<void> | undefined {
  return performance.now() < endsMs + graceMs ? undefined : (pause ??= nextOwnTurn());
}
