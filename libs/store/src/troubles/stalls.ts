// Work that a live process has, and that does not move. Waiting for a rate, a window or a pause is no stall.

import { counted, MiB, type Role } from '#core';
import { isoOf, type Facts, type Judge, type Trouble } from './trouble';

const SLOW_DELIVERY_MS = 15_000;
/** A large batch gets further time, as if it went at this speed. */
const SLOW_BYTES_PER_MS = MiB / 1000;
const SLOW_SPLIT_MS = 60_000;
/** A stall may be only slow work, until it has lasted this much longer than was allowed. */
const CRITICAL_AFTER_MS = 5 * 60_000;

/** Counts only the time for which the role has been running, since a worker that died leaves its claims behind. */
function stall({ presence, nowMs }: Facts, role: Role, startMs: number, allowedMs: number) {
  const served = presence[role];
  const overMs = served?.isServed ? Math.min(nowMs - startMs, served.forMs) - allowedMs : -1;
  if (overMs < 0) return undefined;
  return {
    kind: 'stalled',
    severity: overMs < CRITICAL_AFTER_MS ? 'warning' : 'critical',
    since: isoOf(startMs),
  } as const;
}

export const unansweredDeliveries: Judge = (facts) =>
  facts.destinations.flatMap(({ name, oldestClaim, sending, sealedItems, outage }): Trouble | [] => {
    if (!oldestClaim || sending === 0 || outage) return [];
    const stalled = stall(
      facts,
      'delivery',
      oldestClaim.atMs,
      SLOW_DELIVERY_MS + oldestClaim.bytes / SLOW_BYTES_PER_MS,
    );
    if (!stalled) return [];
    return {
      id: `stalled:${name}`,
      ...stalled,
      label: 'No answer',
      what: `${counted(sealedItems, 'item')} waiting for ${name}`,
      cause: 'A delivery is under way, and the receiver has not answered yet.',
      destination: name,
    };
  });

export const stalledSplitting: Judge = (facts) => {
  const { unsplit, backlog, problems } = facts.status;
  const { unassignedMs, route } = facts.figures;
  // A splitter rightly waits while later stages have work, and a problem says more than this would.
  if (unsplit === 0 || backlog.items > unsplit || problems.length > 0 || unassignedMs === undefined) return [];
  const stalled = stall(facts, 'splitter', Math.max(unassignedMs, route.splitMs ?? 0), SLOW_SPLIT_MS);
  if (!stalled) return [];
  const what = `${counted(unsplit, 'message')} waiting to be split`;
  const cause = 'A splitter runs, but stores no items. A mailbox that it reads from, or a map, may hang.';
  return [{ id: 'stalled', ...stalled, label: 'Not moving', what, cause }];
};
