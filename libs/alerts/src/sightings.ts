import { covers, type Channel } from '#config';
import {
  latestEventId,
  readEvents,
  storeTroubles,
  troubleBegunBy,
  type RouteStatus,
  type RouteStore,
  type Store,
} from '#store';
import type { Alert } from './alert';
import { alertOf } from './from-trouble';
import type { Sighting } from './channel-state';

/** What has begun and ended longer ago than this is no news. */
const NEWS_MS = 86_400_000;
/** So that a look at hundreds of routes holds up no other call for long. */
const ROUTES_AT_ONCE = 10;

export interface RouteSighting extends Sighting {
  route: string;
  /** The last event that was read. */
  cursor: string;
}

export function takes({ on }: Channel, { kind }: Alert): boolean {
  return on?.includes(kind) ?? true;
}

/** Those that this process serves. */
export function routesOf(channel: Channel, store: Store): RouteStore[] {
  return store.routes.filter(({ route }) => covers(channel, route));
}

function everOf({ kind, destination = '' }: Alert, { deadEver, destinations }: RouteStatus): number | undefined {
  const ever = destinations[destination]?.acknowledgements?.ever;
  if (ever && kind === 'rejected') return ever.rejected + ever.partial;
  return kind === 'dead' ? deadEver : kind === 'overdue' ? ever?.overdue : undefined;
}

/** Reads each route once, for all the channels of one look. */
export class Sightings {
  private readonly read = new Map<string, Promise<RouteSighting>>();

  constructor(
    private readonly store: Store,
    private readonly nowMs: number,
  ) {}

  async ofRoutes(routes: RouteStore[], cursors: Record<string, string>): Promise<RouteSighting[]> {
    const [known, found] = [new Map(Object.entries(cursors)), [] as RouteSighting[]];
    for (let at = 0; at < routes.length; at += ROUTES_AT_ONCE) {
      const some = routes.slice(at, at + ROUTES_AT_ONCE).map((route) => {
        const cursor = known.get(route.route.name);
        const key = `${route.route.name} ${cursor}`;
        if (!this.read.has(key)) this.read.set(key, this.ofRoute(route, cursor));
        return this.read.get(key) as Promise<RouteSighting>;
      });
      found.push(...(await Promise.all(some)));
    }
    return found;
  }

  async ofStore(): Promise<Sighting> {
    const { connection, routes } = this.store;
    const usedBytes = Math.max(...routes.map(({ routeKeys }) => connection.usedBytes(routeKeys.prefix)));
    const troubles = [
      ...storeTroubles(usedBytes, connection.memoryLimitBytes),
      ...(await this.store.configurationTroubles()),
    ];
    return { begun: [], current: troubles.flatMap((trouble) => alertOf(trouble, undefined, this.nowMs) ?? []) };
  }

  /** Without a cursor, the route is new to the channel, which is told of its present and not of its past. */
  private async ofRoute(store: RouteStore, after: string | undefined): Promise<RouteSighting> {
    const { nowMs } = this;
    const route = store.route.name;
    const cursor = after ?? (await latestEventId(store.routeKeys));
    // Events first: a trouble that they tell of is then either in the status, or over.
    const events = await readEvents(store.routeKeys, cursor);
    const status = await store.status();
    const begun = events.filter(({ atMs }) => atMs > nowMs - NEWS_MS).flatMap((event) => troubleBegunBy(event) ?? []);
    const alertsOf = (list: RouteStatus['troubles']) =>
      list
        .flatMap((trouble) => alertOf(trouble, route, nowMs) ?? [])
        .map((alert) => ({ ...alert, ever: everOf(alert, status) }));
    return { route, cursor: events.at(-1)?.id ?? cursor, begun: alertsOf(begun), current: alertsOf(status.troubles) };
  }
}
