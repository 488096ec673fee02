import type { Role } from '#core';
import type { RouteKeys } from '../scripting/route-keys';

/** Each has an event for its start and one for its end. */
type Trouble =
  /** `sinceMs` is the time of the first failure. */
  | { kind: 'outage'; destination: string; error: string; sinceMs?: number }
  | { kind: 'recovered'; destination: string; sinceMs?: number }
  | { kind: 'held' | 'held-over'; destination: string }
  | { kind: 'rejected' | 'rejected-over' | 'overdue' | 'overdue-over'; destination: string }
  | { kind: 'dead' | 'dead-over' | 'late' | 'late-over' }
  | { kind: 'problem'; subject: string; step: string; error: string }
  | { kind: 'problem-over'; subject: string; step: string };

/** What a user did. It is one event however many steps it takes, and has the time of the last. */
export interface Action {
  kind:
    | 'pause'
    | 'resume'
    | 'flush'
    | 'retry'
    | 'skip'
    | 'correct'
    | 'restore'
    | 'discard'
    | 'replay'
    | 'resend'
    | 'dismiss'
    | 'remove'
    | 'reload'
    | 'download';
  /** Absent for the flush with which `run --once` ends. */
  actor?: string;
  /** Absent where the action is for the whole route. */
  destination?: string;
  /** What `count` counts. A `route` is discarded with its items, messages and dead letters. */
  of?: 'batches' | 'letters' | 'items' | 'jobs' | 'interchanges' | 'route';
  count?: number;
  /** The id of what was acted on, if that was one thing. For a replay, the new batch. */
  target?: string;
  /** The file of a download. */
  name?: string;
  /** Only among the installation's events, which are about routes that are gone. */
  route?: string;
}

/** Only among the installation's events. */
export interface ProcessEvent {
  kind: 'start' | 'stop' | 'reloaded' | 'refused';
  /** Of the configuration that it has reloaded. */
  version?: string;
  host: string;
  pid: number;
  roles: Role[];
  /** Absent if it serves every route of its configuration. */
  routes?: string[];
  /** It is a `run --once`. */
  once?: true;
}

type Change = Trouble | Action | ProcessEvent;

/** `id` is its place in the route's stream. */
export type RouteEvent = Change & { id: string; atMs: number };

export type StreamEntry = [id: string, fields: [name: string, text: string]];

export function parseEvent([id, [, text]]: StreamEntry): RouteEvent {
  return { id, ...(JSON.parse(text) as Change & { atMs: number }) };
}

/** A route's events, oldest first, from the one after `afterId`. `include/events.lua` says how many are kept. */
export async function readEvents(routeKeys: RouteKeys, afterId?: string, limit = 1000): Promise<RouteEvent[]> {
  const range = [afterId ? `(${afterId}` : '-', '+', 'COUNT', limit];
  const entries = await routeKeys.command<StreamEntry[]>('xrange', 'events', range);
  return entries.map(parseEvent);
}

/** The id after which only events that are still to come will be read. */
export async function latestEventId(routeKeys: RouteKeys): Promise<string> {
  const [latest] = await routeKeys.command<[string][]>('xrevrange', 'events', ['+', '-', 'COUNT', 1]);
  return latest?.[0] ?? '0-0';
}
