import { acknowledgeWithinOf } from '#formats';
import { acknowledgementCounts, type AcknowledgementCounts } from '../acknowledgements/counts';
import type { DueState } from '../due/deadlines';
import { deliveryQueue } from '../jobs/queues';
import { presenceOn } from '../processes/presence';
import type { RouteStore } from '../route-store';
import type { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import { judge } from '../troubles/judge';
import { removedRoute } from '../troubles/removed';
import { isoOf, type Trouble } from '../troubles/trouble';
import { shareProblem, type Holdings } from './holdings';
import type { Problem } from './problems';
import * as scripts from './scripts';
import { arePaused } from './switches';

export interface DestinationStatus {
  /** Items, those in open batches included. */
  pending: number;
  delivered: number;
  held: number;
  /** Batches sealed so far. An item that is delivered by itself counts as one. */
  batches: number;
  /** Items that became dead letters after batching, and requests that were cancelled before it ended. */
  dead: number;
  cancelled: number;
  /** Items that an operator discarded after the destination was removed. */
  discarded: number;
  /** Deliveries under way, and batches that could start now but for a cap. */
  sending: number;
  due: number;
  /** Failed attempts so far. */
  failures: number;
  /** The latest failure and its batch, until that batch has an outcome and the receiver takes something again. */
  error?: string;
  failing?: string;
  /** The receiver is down: attempts keep failing, and it has answered none since they began to. */
  outage: boolean;
  /** When the next batch may be tried, if it has to wait. */
  retryAt?: string;
  /** It has work left, but is no longer in the configuration. */
  removed?: true;
  /** Its queue is paused. */
  paused?: true;
  /** It sends nothing until this route or destination, which it replaces, has nothing left. */
  waitsFor?: string;
  /** If it has `acknowledgeWithin`, or has had. */
  acknowledgements?: AcknowledgementCounts;
}

export interface RouteStatus {
  name: string;
  messages: number;
  items: number;
  dropped: number;
  duplicates: number;
  /** Dead now, and ever. */
  dead: number;
  deadEver: number;
  /** Files that wait in its mailboxes, as of the pollers' last look. */
  parked: number;
  parkedBySource: Record<string, number>;
  inFlight: number;
  backlog: { items: number; bytes: number };
  /** The backlog's messages that are not split yet, and its bulks that are not assigned yet. */
  unsplit: number;
  unassigned: number;
  openBatches: number;
  heldBatches: number;
  /** The age of the oldest work that is not delivered. */
  oldestAgeMs: number;
  /** For how long the oldest part of the backlog has waited. Time in an open batch does not count. */
  backlogAgeMs: number;
  /** Payloads that are still needed, and lie in the store's memory. */
  storedBytes: number;
  /** What it holds of the store's memory, apart from history. */
  memory: Holdings;
  /** Every destination is. */
  paused: boolean;
  problems: Problem[];
  destinations: Record<string, DestinationStatus>;
  /** On a route with `due`: its next deadline, and the first one that is missed. */
  due?: { nextAt: string; lateSince?: string };
  /** The worst first. */
  troubles: Trouble[];
}

function destinationStatus(figures: scripts.DestinationFigures = {}, nowMs: number): DestinationStatus {
  const { pending = 0, delivered = 0, held = 0, batches = 0, dead = 0, cancelled = 0, sending = 0, due = 0 } = figures;
  const {
    failures = 0,
    outage = false,
    isProbed,
    nextMs,
    blockedUntilMs = 0,
    probeAtMs = 0,
    error,
    failing,
    discarded = 0,
  } = figures;
  const retryMs = nextMs === undefined ? 0 : Math.max(nextMs, blockedUntilMs, isProbed ? probeAtMs : 0);
  const retryAt = retryMs > nowMs ? new Date(retryMs).toISOString() : undefined;
  return {
    pending,
    delivered,
    held,
    batches,
    dead,
    cancelled,
    discarded,
    sending,
    due,
    failures,
    error,
    failing,
    outage,
    retryAt,
  };
}

function dueStatus({ deadlineMs, lateSinceMs }: DueState): RouteStatus['due'] {
  return { nextAt: new Date(deadlineMs).toISOString(), lateSince: isoOf(lateSinceMs) };
}

function parseProblem(text: string): Problem {
  const { subject, step, error, since } = JSON.parse(text) as Problem;
  return { subject, step, error, since };
}

/** Without `store`, for a route that the configuration no longer has. */
export async function readStatus(routeKeys: RouteKeys, store?: RouteStore, signal?: AbortSignal): Promise<RouteStatus> {
  const [figures, paused = [], processes] = await Promise.all([
    routeKeys.run(scripts.status, {}, { signal }),
    store && arePaused(store, signal),
    store?.processes?.list(signal),
  ]);
  const count = (name: scripts.RouteCounter) => figures.route[name] ?? 0;
  const stored = new Map(Object.entries(figures.destinations));
  const route = store?.route;
  const destinations = new Map<string, DestinationStatus>();
  const backlog = {
    items: count('unsplitItems') + count('unassignedItems') + count('sealedItems'),
    bytes: count('unsplitBytes') + count('unassignedBytes') + count('sealedBytes'),
  };
  const served = store?.destinations.map(({ name }) => name) ?? [];
  for (const name of new Set([...served, ...stored.keys()])) {
    const counters = stored.get(name);
    const status = destinationStatus(counters, figures.now);
    const awaits = route?.to.some((one) => one.name === name && acknowledgeWithinOf(one.write));
    if (awaits || counters?.interchanges) status.acknowledgements = acknowledgementCounts(counters?.interchanges);
    if (served.includes(name)) {
      destinations.set(name, {
        ...status,
        paused: paused[served.indexOf(name)] || undefined,
        waitsFor: store?.predecessors.waitsFor(name),
      });
    } else if (status.pending + status.held > 0) {
      destinations.set(name, { ...status, sending: 0, removed: true });
      backlog.items -= counters?.sealedItems ?? 0;
      backlog.bytes -= counters?.sealedBytes ?? 0;
    }
  }
  // The claim of a worker that has died lasts until its job is next handed out, which in a paused queue may be long.
  for (const [name, status] of destinations) {
    if (!store || !status.paused || status.sending === 0) continue;
    const active = await store.jobs.ask(deliveryQueue(name), (queue) => queue.getActiveCount(), signal);
    status.sending = Math.min(status.sending, active);
  }
  const parked = listOf(figures.parked).flatMap((source, at, list): [string, number][] =>
    at % 2 === 0 && route?.from.some(({ name }) => name === source) ? [[source, Number(list[at + 1])]] : [],
  );
  const ageOf = (...startsMs: (number | undefined)[]) =>
    Math.max(0, ...startsMs.map((startMs = figures.now) => figures.now - startMs));
  const status = {
    name: routeKeys.route,
    messages: count('messages'),
    items: count('items'),
    dropped: count('dropped'),
    duplicates: count('duplicates'),
    dead: count('dead'),
    deadEver: count('deadEver'),
    parked: parked.reduce((sum, [, files]) => sum + files, 0),
    parkedBySource: Object.fromEntries(parked),
    inFlight: count('inFlight'),
    backlog,
    unsplit: count('unsplitItems'),
    unassigned: count('unassignedBulks'),
    openBatches: figures.openBatches,
    heldBatches: figures.heldBatches,
    oldestAgeMs: ageOf(figures.oldestMs),
    backlogAgeMs: backlog.items > 0 ? ageOf(figures.unassignedMs, figures.sealedMs) : 0,
    storedBytes: count('residentBytes') + count('unsplitBytes'),
    memory: figures.holdings,
    paused: paused.length > 0 && paused.every(Boolean),
    problems: [
      ...(store?.problems.standing('store', 'taking in more', shareProblem(figures.holdings, store.limits())) ?? []),
      ...listOf(figures.problems).flatMap((text, at) => (at % 2 ? parseProblem(text) : [])),
    ],
    destinations: Object.fromEntries(destinations),
    due: route?.due && figures.due && dueStatus(figures.due),
  };
  if (!route) return { ...status, troubles: removedRoute(workLeft(status)) };
  const presence = processes ? presenceOn(route.name, processes) : {};
  return { ...status, troubles: judge({ status, route, figures, presence, nowMs: figures.now }) };
}

/** Items and messages that have no outcome yet, or wait for an operator. */
export function workLeft({ unsplit, unassigned, destinations, dead }: Omit<RouteStatus, 'troubles'>): number {
  return Object.values(destinations).reduce(
    (sum, { pending, held }) => sum + pending + held,
    unsplit + unassigned + dead,
  );
}
