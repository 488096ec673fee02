import type { Route } from '#config';
import type { TroubleKind } from '#core';
import type { DestinationFigures, Figures } from '../operating/scripts';
import type { DestinationStatus, RouteStatus } from '../operating/status';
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

/** A destination's status, with its stored figures. */
export type DestinationFacts = DestinationFigures & DestinationStatus & { name: string; sealedItems: number };

/** All that a route's troubles are judged from. */
export interface Facts {
  status: Omit<RouteStatus, 'troubles'>;
  route: Route;
  /** What the status was made from. It also has the times at which things began. */
  figures: Figures;
  /** Those that are in the configuration. */
  destinations: DestinationFacts[];
  presence: Presence;
  /** By the route's clock. */
  nowMs: number;
}

export type Judge = (facts: Facts) => Trouble[];

export function isoOf(atMs: number | undefined): string | undefined {
  return atMs === undefined ? undefined : new Date(atMs).toISOString();
}
