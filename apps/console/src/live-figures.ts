import type { Overview, RouteStatus } from '#api';

const RATE_OVER_MS = 6000;
/** A reading older than this, as after the tab was hidden, says nothing of the present rate. */
const STALE_MS = 30_000;

interface Counters {
  items: number;
  delivered: number;
}

/** The overviews of the last few seconds, oldest first. */
let readings: { atMs: number; routes: Map<string, Counters> }[] = [];
let clockAheadMs = 0;

/** The gateway's time, which this machine's need not agree with. */
export function nowMs(): number {
  return Date.now() + clockAheadMs;
}

export function total({ destinations }: RouteStatus, figure: 'delivered' | 'held' | 'pending' | 'due' | 'sending') {
  return Object.values(destinations).reduce((sum, destination) => sum + destination[figure], 0);
}

/** Takes in each overview, for `nowMs` and `rateNow`. */
export function remember({ now, routes }: Overview): void {
  const atMs = Date.parse(now);
  clockAheadMs = atMs - Date.now();
  const recent = readings.filter((reading) => reading.atMs < atMs && reading.atMs > atMs - STALE_MS);
  const first = recent.findLastIndex((reading) => reading.atMs <= atMs - RATE_OVER_MS);
  const counters = routes.map(
    (route) => [route.name, { items: route.items, delivered: total(route, 'delivered') }] as const,
  );
  readings = [...recent.slice(Math.max(0, first)), { atMs, routes: new Map(counters) }];
}

/** A counter's growth per second, over the last few seconds. */
export function rateNow(route: string, counter: keyof Counters): number {
  const [first, last] = [readings[0], readings.at(-1)];
  const [before, after] = [first, last].map((reading) => reading?.routes.get(route)?.[counter]);
  if (!first || !last || first === last || before === undefined || after === undefined) return 0;
  return (Math.max(0, after - before) * 1000) / (last.atMs - first.atMs);
}
