import { ROLES, type Role } from '#core';
import type { ProcessList } from './processes';

/** Whether some process runs a role for a route, and since when that has been so. */
export interface RolePresence {
  isServed: boolean;
  sinceMs: number;
  forMs: number;
}

/** A role is left out if nothing is known of it. */
export type Presence = Partial<Record<Role, RolePresence>>;

/**
 * A role counts as missing only for the time that some other process has served the route without a break. After a
 * start, a new route or an outage of the store, the others thus get time to report. `run --once` expects no others.
 */
export function presenceOn(route: string, { nowMs, processes }: ProcessList): Presence {
  const all = processes.filter(({ routes }) => routes.has(route));
  const watchedSinceMs = Math.min(...all.flatMap(({ isLive, once, sinceMs }) => (isLive && !once ? sinceMs : [])));
  const presence: Presence = {};
  for (const role of ROLES) {
    const having = all.filter(({ roles }) => roles.includes(role));
    const live = having.filter(({ isLive }) => isLive);
    const sinceMs =
      live.length > 0
        ? Math.min(...live.map((process) => process.sinceMs))
        : Math.max(watchedSinceMs, ...having.flatMap(({ seenMs }) => (seenMs <= nowMs ? seenMs : [])));
    if (sinceMs !== Infinity) presence[role] = { isServed: live.length > 0, sinceMs, forMs: nowMs - sinceMs };
  }
  return presence;
}
