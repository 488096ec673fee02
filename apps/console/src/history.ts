import type { Overview, RouteStatus } from '#api';

const HISTORY_MS = 15 * 60_000;
const RATE_OVER_MS = 6000;

export interface Sample {
  atMs: number;
  items: number;
  delivered: number;
  backlog: number;
  oldestAgeMs: number;
}

const samples = new Map<string, Sample[]>();
let clockAheadMs = 0;

/** The gateway's time, which this machine's need not agree with. */
export function nowMs(): number {
  return Date.now() + clockAheadMs;
}

export function total({ destinations }: RouteStatus, figure: 'delivered' | 'held' | 'pending' | 'due' | 'sending') {
  return Object.values(destinations).reduce((sum, destination) => sum + destination[figure], 0);
}

/** Keeps each route's figures for the charts. */
export function remember({ now, routes }: Overview): void {
  const atMs = Date.parse(now);
  clockAheadMs = atMs - Date.now();
  for (const route of routes) {
    const { name, items, backlog, oldestAgeMs } = route;
    const kept = historyOf(name).filter((sample) => sample.atMs > atMs - HISTORY_MS && sample.atMs < atMs);
    const delivered = total(route, 'delivered');
    samples.set(name, [...kept, { atMs, items, delivered, backlog: backlog.items, oldestAgeMs }]);
  }
}

export function historyOf(route: string): Sample[] {
  return samples.get(route) ?? [];
}

export type Point = [atMs: number, value: number];

/** A counter's growth per second at each sample, over the few seconds before it. */
export function rates(history: Sample[], counter: 'items' | 'delivered'): Point[] {
  let from = 0;
  return history.slice(1).map((sample) => {
    while (sample.atMs - (history[from + 1] as Sample).atMs >= RATE_OVER_MS) from++;
    const before = history[from] as Sample;
    return [sample.atMs, (Math.max(0, sample[counter] - before[counter]) * 1000) / (sample.atMs - before.atMs)];
  });
}

export function rateNow(route: string, counter: 'items' | 'delivered'): number {
  return rates(historyOf(route).slice(-8), counter).at(-1)?.[1] ?? 0;
}

/** For how long it has had a backlog without taking or delivering anything. */
export function stillMs(history: Sample[]): number {
  const last = history.at(-1);
  if (!last?.backlog) return 0;
  const moved = history.findLastIndex(
    ({ items, delivered, backlog }) => backlog === 0 || items !== last.items || delivered !== last.delivered,
  );
  return last.atMs - (history[moved + 1] as Sample).atMs;
}
