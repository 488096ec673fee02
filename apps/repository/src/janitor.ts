import { MiB, steadyNow } from '#core';
import { rest, type Runtime } from '#runtime';
import { History, type Purged, type RouteStore } from '#store';

const BUSY_MS = 200;
const IDLE_MS = 15_000;
const SPILL_RETRY_MS = 5000;
const ORPHANS_EVERY_MS = 3_600_000;
/** An undelivered payload that has waited this long moves to the spill. */
const WAITED_LONG_MS = 60_000;
/**
 * Shares of `store.memory`. Intake can stop from a half on, so history gives way before that: first payloads, which
 * only serve replay, then traces.
 */
const PAYLOADS_GIVE_WAY = 0.35;
const TRACES_GIVE_WAY = 0.42;
/** Traces keep this share beside a route that is full of what cannot give way, so that other routes can still be traced. */
const LEFT_FOR_TRACES = 0.1;
/** What a server uses with its scripts and connections, and no data. */
const SERVER_BYTES = 3 * MiB;

interface Ward {
  store: RouteStore;
  history: History;
  state?: Purged;
  dueMs: number;
  /** After a failure, the spill is left alone until then. */
  spillDueMs: number;
}

function canSpill({ store, spillDueMs }: Ward): boolean {
  return store.payloads.spill !== undefined && spillDueMs <= steadyNow();
}

/** Applies retention by age and by memory, and moves payloads to the spill. Several may run at once. */
export class Janitor {
  private readonly wards: Ward[];

  constructor(private readonly runtime: Runtime) {
    this.wards = runtime.store.routes.map((store) => ({ store, history: new History(store), dueMs: 0, spillDueMs: 0 }));
    for (const ward of this.wards) {
      ward.store.heartbeat.on('busy', () => (ward.dueMs = Math.min(ward.dueMs, steadyNow() + BUSY_MS)));
    }
  }

  start(): void {
    void this.repeat(BUSY_MS, () => this.pass());
    if (!this.runtime.once) void this.repeat(ORPHANS_EVERY_MS, () => this.sweepOrphans());
  }

  /** One bounded round. True if there is more to do at once. */
  async pass(): Promise<boolean> {
    const due = this.wards.filter(({ dueMs }) => dueMs <= steadyNow());
    const more = await Promise.all(due.map((ward) => this.tend(ward, () => this.expire(ward))));
    return (await this.makeRoom()) || more.includes(true);
  }

  private async repeat(everyMs: number, pass: () => Promise<boolean>): Promise<void> {
    const { stopping } = this.runtime;
    while (!stopping.aborted) if (!(await pass())) await rest(everyMs, stopping);
  }

  private async expire(ward: Ward): Promise<boolean> {
    const { history, state: before } = ward;
    const state = (ward.state = await history.purge(this.runtime.config.retention));
    const changing = state.residentBytes !== before?.residentBytes || state.version !== before.version;
    const { payload, trace } = this.runtime.config.retention;
    const expiresMs = Math.min(
      (state.oldestPayloadMs ?? state.now) + payload,
      (state.oldestTraceMs ?? state.now) + trace,
    );
    ward.dueMs = state.more ? 0 : steadyNow() + Math.min(changing ? BUSY_MS : IDLE_MS, expiresMs - state.now);
    const longAgoMs = state.now - WAITED_LONG_MS;
    const overdue = (state.oldestResidentMs ?? Infinity) <= longAgoMs;
    if (!overdue && state.trash.length === 0) return state.more;
    const worked = await this.useSpill(ward, async () => {
      await history.emptyTrash(state.trash);
      if (overdue) await history.spill('resident', longAgoMs);
    });
    if (worked) ward.dueMs = 0;
    return worked || state.more;
  }

  /** False if there is no spill or it fails, which must not keep history from giving way. */
  private async useSpill(ward: Ward, work: () => Promise<unknown>): Promise<boolean> {
    if (!canSpill(ward)) return false;
    try {
      await work();
      ward.store.problems.clear('repository', 'using the spill');
      return true;
    } catch (error) {
      if (!this.runtime.stopping.aborted) ward.store.problems.report('repository', 'using the spill', error);
      ward.spillDueMs = steadyNow() + SPILL_RETRY_MS;
      return false;
    }
  }

  /** Frees the oldest history on a crowded shard, whichever route it belongs to. */
  private async makeRoom(): Promise<boolean> {
    const { config, store } = this.runtime;
    const oldest = (
      field: 'oldestPayloadMs' | 'oldestResidentMs' | 'oldestTraceMs',
      share: number,
      wards = this.wards,
    ) =>
      wards
        .filter(
          ({ state }) => state?.[field] !== undefined && state.usedBytes > share * store.connection.memoryLimitBytes,
        )
        .sort((a, b) => (a.state?.[field] ?? 0) - (b.state?.[field] ?? 0))[0];
    const lastingBytes = SERVER_BYTES + Math.max(...this.wards.map(({ state }) => state?.lastingBytes ?? 0));
    const lasting = lastingBytes / store.connection.memoryLimitBytes;
    const replayable = oldest('oldestPayloadMs', PAYLOADS_GIVE_WAY);
    const waiting = oldest('oldestResidentMs', TRACES_GIVE_WAY, this.wards.filter(canSpill));
    const traced = oldest('oldestTraceMs', Math.max(TRACES_GIVE_WAY, lasting + LEFT_FOR_TRACES));
    const ward = replayable ?? waiting ?? traced;
    if (!ward) {
      // What one route sees may come from the history of another, which has not looked for a while.
      const crowded = this.wards.some(
        ({ state }) => state && state.usedBytes > PAYLOADS_GIVE_WAY * store.connection.memoryLimitBytes,
      );
      if (crowded) for (const other of this.wards) other.dueMs = Math.min(other.dueMs, steadyNow() + 5 * BUSY_MS);
      return false;
    }

    return this.tend(ward, async () => {
      const { history } = ward;
      const nowMs = ward.state?.now ?? 0;
      const move = (which: 'resident' | 'past:payloads') => this.useSpill(ward, () => history.spill(which, nowMs));
      if (ward === replayable) {
        const moved = await move('past:payloads');
        ward.state = await history.purge(config.retention, moved ? {} : { payloadsUntilMs: nowMs });
      } else if (ward === waiting) {
        await move('resident');
        ward.state = await history.purge(config.retention);
      } else {
        ward.state = await history.purge(config.retention, { tracesUntilMs: nowMs });
      }
      return true;
    });
  }

  private async sweepOrphans(): Promise<boolean> {
    for (const ward of this.wards) await this.tend(ward, () => ward.history.sweepOrphans().then(() => false));
    return false;
  }

  private async tend(ward: Ward, chore: () => Promise<boolean>): Promise<boolean> {
    try {
      const more = await chore();
      ward.store.problems.clear('repository', 'freeing memory');
      return more;
    } catch (error) {
      if (!this.runtime.stopping.aborted) ward.store.problems.report('repository', 'freeing memory', error);
      ward.state = undefined;
      ward.dueMs = steadyNow() + 5 * BUSY_MS;
      return false;
    }
  }
}
