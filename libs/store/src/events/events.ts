import type { RouteKeys } from '../scripting/route-keys';

type Change =
  /** Troubles. Each has an event for its start and one for its end. */
  | { kind: 'outage'; destination: string; error: string }
  | { kind: 'held' | 'outage-over' | 'held-over'; destination: string }
  | { kind: 'dead-letters' | 'dead-letters-over' }
  | { kind: 'problem'; subject: string; step: string; error: string }
  | { kind: 'problem-over'; subject: string; step: string }
  /** What operators did, and the flush with which `run --once` ends. A large action has an event for each of its steps. */
  | { kind: 'paused' | 'resumed' | 'flushed' | 'backoff-ended' }
  | { kind: 'batches-mended'; action: 'retried' | 'skipped'; count: number; first: string }
  | { kind: 'letters-mended'; action: 'retried' | 'corrected' | 'restored' | 'discarded'; count: number }
  | { kind: 'replayed'; batch: string }
  | { kind: 'discarded'; destination: string; items: number };

/** `id` is its place in the route's stream. */
export type RouteEvent = Change & { id: string; atMs: number };

/** A route's events, oldest first, from the one after `afterId`. The latest 5,000 are kept, for `retention.trace`. */
export async function readEvents(routeKeys: RouteKeys, afterId?: string, limit = 1000): Promise<RouteEvent[]> {
  const range = [afterId ? `(${afterId}` : '-', '+', 'COUNT', limit];
  const entries = await routeKeys.command<[string, [string, string]][]>('xrange', 'events', range);
  return entries.map(([id, [, text]]) => ({ id, ...(JSON.parse(text) as Change & { atMs: number }) }));
}
