import type { Config } from '#config';
import { MiB, sleepUnlessAborted, steadyNow } from '#core';
import { acknowledgeWithinOf } from '#formats';
import type { RouteContext } from '#runtime';
import { History, type Connection, type Purged, type RouteStore } from '#store';

const BUSY_MS = 200;
const IDLE_MS = 15_000;
/** With hundreds of routes, each idle one is looked at less often than that. */
const IDLE_MS_PER_ROUTE = 60;
const SPILL_RETRY_MS = 5000;
const ORPHANS_EVERY_MS = 3_600_000;
/** An undelivered payload that has waited this long moves to the spill. */
const WAITED_LONG_MS = 60_000;
/**
 * Shares of `store.memory`. New messages may be refused from 0.5 on, so history is evicted before that: first
 * payloads, which only serve replay, then traces.
 */
const EVICT_PAYLOADS_AT = 0.35;
const EVICT_TRACES_AT = 0.42;
/**
 * Traces keep this share even if one route fills the store with data that cannot be evicted, so others stay traceable.
 */
const LEFT_FOR_TRACES = 0.1;
/** What a server uses with its scripts and connections, and no data. */
const SERVER_BYTES = 3.5 * MiB;

interface RouteHistory {
  store: RouteStore;
  stopping: AbortSignal;
  history: History;
  state?: Purged;
  dueMs: number;
  /** After a failure, the spill is left alone until then. */
  spillDueMs: number;
}

function canSpill({ store, spillDueMs }: RouteHistory): boolean {
  return store.payloads.spill !== undefined && spillDueMs <= steadyNow();
}

/** A pass that gives true is repeated at once. */
async function repeat(everyMs: number, pass: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) if (!(await pass())) await sleepUnlessAborted(everyMs, signal);
}

/** Applies retention by age and by memory, and moves payloads to the spill. Several may run at once. */
export class HistoryCleaner {
  private routes: RouteHistory[] = [];
  /** Aborts when the last route has stopped. */
  private running?: AbortController;

  constructor(
    private readonly config: Pick<Config, 'retention'>,
    private readonly connection: Connection,
  ) {}

  /** Looks after the route until it stops. */
  add({ store, subscription, stopping, policy }: RouteContext): void {
    if (stopping.aborted) return;
    const route: RouteHistory = { store, stopping, history: new History(store), dueMs: 0, spillDueMs: 0 };
    this.routes.push(route);
    subscription.on('busy', () => (route.dueMs = Math.min(route.dueMs, steadyNow() + BUSY_MS)));
    stopping.addEventListener('abort', () => {
      this.routes = this.routes.filter((other) => other !== route);
      if (this.routes.length === 0) this.running?.abort();
    });
    if (this.routes.length > 1) return;
    const { signal } = (this.running = new AbortController());
    void repeat(BUSY_MS, () => this.pass(), signal);
    if (policy.doesUpkeep) void repeat(ORPHANS_EVERY_MS, () => this.sweepOrphans(), signal);
  }

  /** One bounded round. True if there is more to do at once. */
  async pass(): Promise<boolean> {
    const nowMs = steadyNow();
    const due = this.routes.filter(({ dueMs }) => dueMs <= nowMs);
    const more = await Promise.all(due.map((route) => this.attempt(route, () => this.expire(route))));
    return (await this.makeRoom()) || more.includes(true);
  }

  private async expire(route: RouteHistory): Promise<boolean> {
    const { history, state: before } = route;
    const state = (route.state = await history.purge(this.config.retention));
    const changing = state.residentBytes !== before?.residentBytes || state.version !== before.version;
    const { payload, trace } = this.config.retention;
    const expiresMs = Math.min(
      (state.oldestPayloadMs ?? state.now) + payload,
      (state.oldestTraceMs ?? state.now) + trace,
      state.answerDueMs ?? Infinity,
      // Nothing that is sent from now on can be overdue sooner.
      ...route.store.route.to.map(({ write }) => state.now + Math.max(BUSY_MS, acknowledgeWithinOf(write) ?? Infinity)),
    );
    const idleMs = Math.max(IDLE_MS, this.routes.length * IDLE_MS_PER_ROUTE);
    route.dueMs = state.more ? 0 : steadyNow() + Math.min(changing ? BUSY_MS : idleMs, expiresMs - state.now);
    const longAgoMs = state.now - WAITED_LONG_MS;
    const overdue = (state.oldestResidentMs ?? Infinity) <= longAgoMs;
    if (!overdue && state.trash.length === 0) return state.more;
    const worked = await this.useSpill(route, async () => {
      await history.emptyTrash(state.trash);
      if (overdue) await history.spill('resident', longAgoMs);
    });
    if (worked) route.dueMs = 0;
    return worked || state.more;
  }

  /** False if there is no spill or it fails, which must not stop history from being evicted. */
  private async useSpill(route: RouteHistory, work: () => Promise<unknown>): Promise<boolean> {
    if (!canSpill(route)) return false;
    try {
      await work();
      route.store.problems.clear('repository', 'using the spill');
      return true;
    } catch (error) {
      if (!route.stopping.aborted) route.store.problems.report('repository', 'using the spill', error);
      route.spillDueMs = steadyNow() + SPILL_RETRY_MS;
      return false;
    }
  }

  /** Evicts the oldest history on a shard that is short of memory, whichever route it belongs to. */
  private async makeRoom(): Promise<boolean> {
    const { retention } = this.config;
    const { memoryLimitBytes } = this.connection;
    if (!this.routes.some(({ state }) => state && state.usedBytes > EVICT_PAYLOADS_AT * memoryLimitBytes)) return false;
    const oldest = (
      field: 'oldestPayloadMs' | 'oldestResidentMs' | 'oldestTraceMs',
      share: number,
      routes = this.routes,
    ) =>
      routes
        .filter(({ state }) => state?.[field] !== undefined && state.usedBytes > share * memoryLimitBytes)
        .sort((a, b) => (a.state?.[field] ?? 0) - (b.state?.[field] ?? 0))[0];
    const lastingBytes = SERVER_BYTES + Math.max(...this.routes.map(({ state }) => state?.lastingBytes ?? 0));
    const lasting = lastingBytes / memoryLimitBytes;
    const replayable = oldest('oldestPayloadMs', EVICT_PAYLOADS_AT);
    const waiting = oldest('oldestResidentMs', EVICT_TRACES_AT, this.routes.filter(canSpill));
    const traced = oldest('oldestTraceMs', Math.max(EVICT_TRACES_AT, lasting + LEFT_FOR_TRACES));
    const route = replayable ?? waiting ?? traced;
    if (!route) {
      // The memory in use may be the history of another route, whose state has not been read for a while.
      for (const other of this.routes) other.dueMs = Math.min(other.dueMs, steadyNow() + 5 * BUSY_MS);
      return false;
    }

    return this.attempt(route, async () => {
      const { history } = route;
      const nowMs = route.state?.now ?? 0;
      const move = (which: 'resident' | 'past:payloads') => this.useSpill(route, () => history.spill(which, nowMs));
      if (route === replayable) {
        const moved = await move('past:payloads');
        route.state = await history.purge(retention, moved ? {} : { payloadsUntilMs: nowMs });
      } else if (route === waiting) {
        await move('resident');
        route.state = await history.purge(retention);
      } else {
        route.state = await history.purge(retention, { tracesUntilMs: nowMs });
      }
      return true;
    });
  }

  private async sweepOrphans(): Promise<boolean> {
    for (const route of this.routes) await this.attempt(route, () => route.history.sweepOrphans().then(() => false));
    return false;
  }

  private async attempt(route: RouteHistory, task: () => Promise<boolean>): Promise<boolean> {
    try {
      const more = await task();
      route.store.problems.clear('repository', 'freeing memory');
      return more;
    } catch (error) {
      if (!route.stopping.aborted) route.store.problems.report('repository', 'freeing memory', error);
      route.state = undefined;
      route.dueMs = steadyNow() + 5 * BUSY_MS;
      return false;
    }
  }
}
