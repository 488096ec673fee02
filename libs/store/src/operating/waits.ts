import type { Destination } from '#config';
import { paceOf, type Pace } from '../payloads/limits';
import { presenceOn } from '../processes/presence';
import { LuaScript } from '../scripting/script';
import type { RouteAdmin } from './route-admin';
import { arePaused } from './switches';

/** After a start, or an outage of the store, every process has reported within this time. */
const UNSERVED_AFTER_MS = 3000;

/** See `read-waits.lua`. */
interface StoredWait {
  limit?: 'retry-after' | 'outage' | 'rate';
  untilMs?: number;
  error?: string;
  sending: number;
  sendingSinceMs?: number;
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
  /** No process has the delivery role for the route. */
  isUnserved: boolean;
  nowMs: number;
}

/** By name, for the destinations of the configuration. */
export async function readWaits(admin: RouteAdmin): Promise<Map<string, DestinationWait>> {
  const { store, routeKeys } = admin;
  const [{ now, destinations }, paused, processes] = await Promise.all([
    routeKeys.run(script, { paces: store.destinations.map(paceOf) }),
    arePaused(store, admin.deadline()),
    store.processes?.list(admin.deadline()),
  ]);
  const role = processes && presenceOn(store.route.name, processes).delivery;
  const scope = paused.every(Boolean) ? 'route' : 'destination';
  return new Map(
    store.destinations.map((destination, at) => [
      destination.name,
      {
        ...(destinations[destination.name] as StoredWait),
        destination,
        paused: paused[at] ? scope : undefined,
        predecessor: store.predecessors.waitsFor(destination.name),
        isUnserved: !!role && !role.isServed && role.forMs > UNSERVED_AFTER_MS,
        nowMs: now,
      },
    ]),
  );
}
