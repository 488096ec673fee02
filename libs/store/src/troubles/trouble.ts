import type { Route } from '#config';
import type { TroubleKind } from '#core';
import type { Figures } from '../operating/scripts';
import type { RouteStatus } from '../operating/status';
import type { Presence } from '../processes/presence';

/** Something that an operator should know of. */
export interface Trouble {
  /** Unique within its route, and the same for as long as the cause lasts. */
  id: string;
  kind: TroubleKind;
  /** `critical`: work stands still, and will until someone acts. */
  severity: 'critical' | 'warning';
  /** A word or two. */
  label: string;
  what: string;
  cause?: string;
  destination?: string;
  since?: string;
}

/** All that a route's troubles are judged from. */
export interface Facts {
  status: Omit<RouteStatus, 'troubles'>;
  route: Route;
  /** What the status was made from. It also has the times at which things began. */
  figures: Figures;
  presence: Presence;
  /** By the route's clock. */
  nowMs: number;
}

export type Judge = (facts: Facts) => Trouble[];

export function isoOf(atMs: number | undefined): string | undefined {
  return atMs === undefined ? undefined : new Date(atMs).toISOString();
}
