import type { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

export const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** How long the figures by the hour are kept, and the events. */
export const HISTORY_MS = 90 * DAY_MS;

/** Two days, and an hour for a caller whose clock is behind the store's. */
const MINUTES = { key: 'history:minutes', stepMs: MINUTE_MS, kept: 49 * 60 };
const HOURS = { key: 'history:hours', stepMs: HOUR_MS, kept: HISTORY_MS / HOUR_MS };

/** What a route did in one minute or hour. */
export interface HistoryPoint {
  /** When that began. */
  atMs: number;
  messages: number;
  items: number;
  delivered: number;
  /** Failed attempts at a delivery. */
  failures: number;
  /** New dead letters. */
  dead: number;
  /** Items that waited at the end of the minute; for an hour, the highest of its minutes. */
  backlog: number;
}

export interface TimeRange {
  fromMs?: number;
  toMs?: number;
}

export interface RouteHistory extends Required<TimeRange> {
  stepMs: number;
  /** Oldest first. A step in which no process served the route has none. */
  points: HistoryPoint[];
}

/** Marks the present minute as measured, and gives the route's time. `removedItems` wait for removed destinations. */
export async function recordHistory(routeKeys: RouteKeys, removedItems: number): Promise<number> {
  const { now } = await routeKeys.run(scripts.recordHistory, {
    minutes: MINUTES.kept,
    hours: HOURS.kept,
    removedItems,
  });
  return now;
}

/** An entry as `record-history.lua` writes it. */
function parseEntry(text: string) {
  const [first = 0, length = 0, ...values] = text.split(' ').map(Number);
  const [messages = 0, items = 0, delivered = 0, failures = 0, dead = 0, backlog = 0] = values;
  return { first, length, figures: { messages, items, delivered, failures, dead, backlog } };
}

/**
 * The steps that overlap a range, the unfinished one included: minutes if the range starts within the last two days, and
 * otherwise hours. By default the range ends now, and starts a day before its end.
 */
export async function readHistory(routeKeys: RouteKeys, removedItems: number, range: TimeRange): Promise<RouteHistory> {
  const nowMs = await recordHistory(routeKeys, removedItems);
  const toMs = range.toMs ?? Math.max(nowMs, range.fromMs ?? 0) + 1;
  const fromMs = range.fromMs ?? toMs - DAY_MS;
  const { key, stepMs, kept } = fromMs >= nowMs - MINUTES.kept * MINUTE_MS ? MINUTES : HOURS;
  const [texts, latestMinute] = await Promise.all([
    routeKeys.command<string[]>('lrange', key, [0, -1]),
    routeKeys.command<string | null>('lindex', MINUTES.key, [-1]),
  ]);
  const entries = texts.map(parseEntry);
  const latest = entries.at(-1)?.figures;
  if (latest && latestMinute) latest.backlog = Math.max(latest.backlog, parseEntry(latestMinute).figures.backlog);

  const start = Math.max(Math.floor(fromMs / stepMs), Math.floor(nowMs / stepMs) - kept);
  const end = Math.ceil(toMs / stepMs);
  const points: HistoryPoint[] = [];
  for (const { first, length, figures } of entries) {
    for (let step = Math.max(first, start); step < Math.min(first + length, end); step++)
      points.push({ atMs: step * stepMs, ...figures });
  }
  return { fromMs, toMs, stepMs, points };
}
