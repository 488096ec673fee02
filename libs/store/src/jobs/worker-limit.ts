import { steadyNow } from '#core';
import type { Connection } from '../connection/connection';

const MOST_OPEN = 150;
const PASS_EVERY_MS = 20;
/** A worker's connection ends a moment after that of its successor has begun. */
const REPLACED_AT_ONCE = 40;
/** Time enough for a worker to fetch a job that it has been told of. */
const IDLE_MS = 100;
const TURN_MS = 2000;

const limits = new WeakMap<Connection, WorkerLimit>();

export interface LimitedWorker {
  /** Since when it has had no job and no news of one, by `steadyNow`. Infinity while it has, or has yet to ask for one. */
  readonly idleSinceMs: number;
  open(): void;
  /** Gives up its connection at once. The jobs in hand go on. */
  close(): Promise<void>;
}

/**
 * Bounds the workers that a process has open, since each costs a connection. One whose queue has work replaces the one
 * that has been idle for longest. If none is idle they take turns, because a job may wait for the work of another queue.
 */
export class WorkerLimit {
  /** Both have the time of entry, and are in its order. */
  private readonly opened = new Map<LimitedWorker, number>();
  private readonly waiting = new Map<LimitedWorker, number>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly most = MOST_OPEN) {}

  /** The one that all routes on this connection share. */
  static of(connection: Connection): WorkerLimit {
    const limit = limits.get(connection) ?? new WorkerLimit();
    limits.set(connection, limit);
    return limit;
  }

  /** Opens the worker if there is room. If there is none, it waits for its turn only if it `hasWork`. */
  admit(worker: LimitedWorker, hasWork: boolean): void {
    if (this.opened.has(worker) || this.waiting.has(worker)) return;
    if (this.opened.size < this.most && this.waiting.size === 0) return this.open(worker);
    if (!hasWork) return;
    this.waiting.set(worker, steadyNow());
    this.timer ??= setTimeout(() => this.pass(), 0);
  }

  isWaiting(worker: LimitedWorker): boolean {
    return this.waiting.has(worker);
  }

  /** For a worker that its owner closes. */
  forget(worker: LimitedWorker): void {
    this.opened.delete(worker);
    this.waiting.delete(worker);
  }

  private open(worker: LimitedWorker): void {
    this.waiting.delete(worker);
    this.opened.set(worker, steadyNow());
    worker.open();
  }

  private pass(): void {
    for (const [worker, sinceMs] of [...this.waiting].slice(0, REPLACED_AT_ONCE)) {
      if (this.opened.size >= this.most) {
        const replaced = this.longestIdle() ?? this.pastItsTurn(sinceMs);
        if (!replaced) break;
        this.opened.delete(replaced);
        void replaced.close();
      }
      this.open(worker);
    }
    this.timer = this.waiting.size > 0 ? setTimeout(() => this.pass(), PASS_EVERY_MS) : undefined;
  }

  private longestIdle(): LimitedWorker | undefined {
    const longest = [...this.opened.keys()].reduce((a, b) => (b.idleSinceMs < a.idleSinceMs ? b : a));
    return longest.idleSinceMs <= steadyNow() - IDLE_MS ? longest : undefined;
  }

  private pastItsTurn(awaitedSinceMs: number): LimitedWorker | undefined {
    const [oldest, openedMs] = this.opened.entries().next().value as [LimitedWorker, number];
    return Math.max(openedMs, awaitedSinceMs) <= steadyNow() - TURN_MS ? oldest : undefined;
  }
}
