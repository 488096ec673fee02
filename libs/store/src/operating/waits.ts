import type { Destination } from '#config';
import { paceOf, type Pace } from '../payloads/limits';
import { LuaScript } from '../scripting/script';
import type { RouteAdmin } from './route-admin';
import { arePaused } from './switches';

/** See `read-waits.lua`. */
interface StoredWait {
  limit?: 'retry-after' | 'outage' | 'rate';
  untilMs?: number;
  error?: string;
  sending: number;
  sendingSinceMs?: number;
  served: boolean;
}

const script = new LuaScript<{ paces: Pace[] }, { now: number; destinations: Record<string, StoredWait> }>(
  __dirname,
  'read-waits',
);

/** What keeps a destination from making its next call. */
export interface DestinationWait extends StoredWait {
  destination: Destination;
  /** `route` if every destination is. */
  paused?: 'route' | 'destination';
  /** The route or destination that it replaces, while that has work left. */
  predecessor?: string;
  nowMs: number;
}

/** By name, for the destinations of the configuration. */
export async function readWaits(admin: RouteAdmin): Promise<Map<string, DestinationWait>> {
  const { store, routeKeys } = admin;
  const [{ now, destinations }, paused] = await Promise.all([
    routeKeys.run(script, { paces: store.destinations.map(paceOf) }),
    arePaused(store, admin.deadline()),
  ]);
  const scope = paused.every(Boolean) ? 'route' : 'destination';
  return new Map(
    store.destinations.map((destination, at) => [
      destination.name,
      {
        ...(destinations[destination.name] as StoredWait),
        destination,
        paused: paused[at] ? scope : undefined,
        predecessor: store.predecessors.waitsFor(destination.name),
        nowMs: now,
      },
    ]),
  );
}
