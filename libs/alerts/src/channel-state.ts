import { randomUUID } from 'node:crypto';
import type { Alert, Notice } from './alert';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** A new trouble waits for the next look, which may find others to send with it. */
const GATHER_MS = 1500;
/** How long a trouble must stay away to be over, by how often it has come back after being called so. */
const QUIET_MS = [3000, 15_000, 2 * MINUTE_MS, 10 * MINUTE_MS, 30 * MINUTE_MS];
/** Up to this many routes get a message each. */
const MOST_APART = 3;
const MOST_LISTED = 10;
/** Past this many messages in an hour, the pause between them doubles with each, and more alerts share one. */
const FREE_MESSAGES = 12;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [5000, 5 * MINUTE_MS];

interface Entry {
  alert: Alert;
  /** What the channel has been told, and since when. */
  state: 'new' | 'told' | 'over';
  atMs: number;
  /** Since when the trouble has been away. */
  goneMs?: number;
  /** How often it has come back within an hour of being over. */
  returns: number;
}

/** What a channel knows and is still to be told. It is plain data, and its size is bound by the number of causes. */
export interface ChannelState {
  /** By route, the last event that was read. */
  cursors: Record<string, string>;
  /** By route and cause. */
  entries: Record<string, Entry>;
  /** To be sent in this order. Nothing joins them until all have gone. */
  outbox: Notice[];
  /** When the messages of the last hour were made. */
  sentMs: number[];
}

/** What one look found on a route, or without one on the installation. */
export interface Sighting {
  route?: string;
  current: Alert[];
  /** Those that have begun since the last look, and may have ended again. */
  begun: Alert[];
}

export function emptyChannelState(): ChannelState {
  return { cursors: {}, entries: {}, outbox: [], sentMs: [] };
}

/** A clock that is set back must not make anything wait for that long. */
const between = (thenMs: number, nowMs: number) => Math.abs(nowMs - thenMs);
const keyOf = ({ route = '', id }: Alert) => `${route} ${id}`;

function afterSeeing(alert: Alert, entry: Entry | undefined, nowMs: number): Entry {
  if (!entry || entry.state === 'over')
    return { alert, state: 'new', atMs: nowMs, returns: entry ? entry.returns + 1 : 0 };
  // One dead letter or rejection that is left lying must not hide all later ones.
  const hasGrown = (alert.ever ?? 0) > (entry.alert.ever ?? 0) && between(entry.atMs, nowMs) >= HOUR_MS;
  if (entry.state === 'told' && hasGrown) return { alert, state: 'new', atMs: nowMs, returns: 0 };
  const latest = { ...alert, since: alert.since < entry.alert.since ? alert.since : entry.alert.since };
  return { ...entry, alert: entry.state === 'new' ? latest : entry.alert, goneMs: undefined };
}

/** Notes which troubles have begun and which have gone. Those of routes without a sighting stay as they are. */
export function noteSightings({ entries }: ChannelState, sightings: Sighting[], nowMs: number): void {
  for (const alert of sightings.flatMap(({ begun, current }) => [...begun, ...current]))
    entries[keyOf(alert)] = afterSeeing(alert, entries[keyOf(alert)], nowMs);

  const seen = new Set(sightings.map(({ route }) => route));
  const current = new Set(sightings.flatMap(({ current }) => current.map(keyOf)));
  for (const [key, entry] of Object.entries(entries))
    if (seen.has(entry.alert.route) && !current.has(key)) entry.goneMs ??= nowMs;
}

/**
 * Forgets what has been over for an hour, and the kinds and routes that the channel no longer has. The troubles of such
 * a route are kept for a day, since a process with a newer configuration may have it.
 */
export function forgetOld(
  channelState: ChannelState,
  routes: Set<string>,
  takes: (alert: Alert) => boolean,
  nowMs: number,
): void {
  function isKept({ alert, state, atMs }: Entry): boolean {
    if (!takes(alert)) return false;
    if (state === 'over') return between(atMs, nowMs) < HOUR_MS;
    return alert.route === undefined || routes.has(alert.route) || between(atMs, nowMs) < 24 * HOUR_MS;
  }
  channelState.entries = Object.fromEntries(Object.entries(channelState.entries).filter(([, entry]) => isKept(entry)));
  channelState.cursors = Object.fromEntries(
    Object.entries(channelState.cursors).filter(([route]) => routes.has(route)),
  );
  channelState.sentMs = channelState.sentMs.filter((atMs) => between(atMs, nowMs) < HOUR_MS);
}

function groupsOf(alerts: Alert[], by: 'kind' | 'route'): Alert[][] {
  return [...new Set(alerts.map((alert) => alert[by]))].map((value) => alerts.filter((alert) => alert[by] === value));
}

function noticesOf(alerts: Alert[], isOver: boolean): Notice[] {
  const groups = groupsOf(alerts, 'kind').flatMap((ofKind) => {
    const byRoute = groupsOf(ofKind, 'route');
    return byRoute.length > MOST_APART ? [ofKind] : byRoute;
  });
  return groups.map((group) => ({
    id: randomUUID(),
    kind: (group[0] as Alert).kind,
    isOver,
    alerts: group.slice(0, MOST_LISTED),
    count: group.length,
    routes: [...new Set(group.flatMap(({ route }) => route ?? []))],
  }));
}

function isPausing({ sentMs }: ChannelState, nowMs: number): boolean {
  const excess = sentMs.length - FREE_MESSAGES;
  return (
    excess >= 0 && between(sentMs.at(-1) as number, nowMs) < Math.min(FIRST_PAUSE_MS * 2 ** excess, LONGEST_PAUSE_MS)
  );
}

/** Puts what is to be told now in the outbox. With `isLast` there is no later look, so only a flapping trouble waits. */
export function fillOutbox(channelState: ChannelState, nowMs: number, isLast = false): void {
  if (channelState.outbox.length > 0 || (!isLast && isPausing(channelState, nowMs))) return;
  const entries = Object.values(channelState.entries);
  const fresh = entries.filter(({ state }) => state === 'new');
  const begun = isLast || fresh.some(({ atMs }) => between(atMs, nowMs) >= GATHER_MS) ? fresh : [];
  for (const entry of begun) Object.assign(entry, { state: 'told', atMs: nowMs });

  const hasStayedAway = ({ goneMs, returns }: Entry) =>
    goneMs !== undefined &&
    ((isLast && returns === 0) ||
      between(goneMs, nowMs) >= (QUIET_MS[Math.min(returns, QUIET_MS.length - 1)] as number));
  const ended = entries.filter((entry) => entry.state === 'told' && hasStayedAway(entry));
  for (const entry of ended) Object.assign(entry, { state: 'over', atMs: nowMs });

  const beginnings = begun.map(({ alert }) => alert);
  const ends = ended.map(({ alert, goneMs = nowMs }) => ({ ...alert, until: new Date(goneMs).toISOString() }));
  channelState.outbox = [...noticesOf(beginnings, false), ...noticesOf(ends, true)];
  channelState.sentMs.push(...channelState.outbox.map(() => nowMs));
}
