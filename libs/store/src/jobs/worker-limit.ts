import { Mutex, steadyNow } from '#core';
import type { Connection } from '../connection/connection';

const MOST_OPEN = 128;
const PASS_EVERY_MS = 20;
/** A worker's connection ends a moment after that of its successor has begun. */
const REPLACED_AT_ONCE = 24;
/** Time enough for a worker to fetch its next job. */
const IDLE_MS = 100;
const TURN_MS = 2000;
/** A job takes many rounds of the event loop. When those are slow, a turn by the clock alone would end before it began. */
const TURN_PASSES = 40;
/** The other places go to work that has begun, so that it ends, and its route needs no more upkeep. */
const BEGINS_EVERY = 4;

const limits = new WeakMap<Connection, WorkerLimit>();

export interface LimitedWorker {
  /** Since when it has had no job and no news of one, by `steadyNow`. Infinity while it has, or has yet to ask for one. */
  readonly idleSinceMs: number;
  /** Its jobs make work for other queues, and come from none. */
  readonly beginsWork: boolean;
  open(): void;
  /** Gives up its connection at once. The jobs in hand go on. */
  close(): Promise<void>;
}

interface Opening {
  atMs: number;
  pass: number;
}

/**
 * Bounds the workers that a process has open, since each costs a connection. One whose queue has work replaces the one
 * that has been idle for longest. If none is idle they take turns, because a job may wait for the work of another queue.
 */
export class WorkerLimit {
  /** For upkeep that routes do one at a time while it is crowded. */
  readonly upkeep = new Mutex();
  /** Both have the time of entry, and are in its order. */
  private readonly opened = new Map<LimitedWorker, Opening>();
  private readonly waiting = new Map<LimitedWorker, number>();
  private passes = 0;
  private admitted = 0;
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
    if (this.opened.size < this.most && !this.isCrowded) return this.open(worker);
    if (!hasWork) return;
    this.waiting.set(worker, steadyNow());
    this.timer ??= setTimeout(() => this.pass(), 0);
  }

  /** The process then has more work than it can do, and the upkeep of all its routes would leave no time for it. */
  get isCrowded(): boolean {
    return this.waiting.size > 0;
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
    this.opened.set(worker, { atMs: steadyNow(), pass: this.passes });
    worker.open();
  }

  private pass(): void {
    this.passes++;
    const waiting = [...this.waiting];
    const beginning = waiting.filter(([worker]) => worker.beginsWork);
    const continuing = waiting.filter(([worker]) => !worker.beginsWork);
    for (let count = 0; count < REPLACED_AT_ONCE; count++) {
      const [first, second] = this.admitted % BEGINS_EVERY === 0 ? [beginning, continuing] : [continuing, beginning];
      const next = first.shift() ?? second.shift();
      if (!next || !this.makeRoom(waiting[0]?.[1] ?? 0)) break;
      this.admitted++;
      this.open(next[0]);
    }
    this.timer = this.isCrowded ? setTimeout(() => this.pass(), PASS_EVERY_MS) : undefined;
  }

  private makeRoom(awaitedSinceMs: number): boolean {
    if (this.opened.size < this.most) return true;
    const replaced = this.longestIdle() ?? this.pastItsTurn(awaitedSinceMs);
    if (!replaced) return false;
    this.opened.delete(replaced);
    void replaced.close();
    return true;
  }

  private longestIdle(): LimitedWorker | undefined {
    const longest = [...this.opened.keys()].reduce((a, b) => (b.idleSinceMs < a.idleSinceMs ? b : a));
    return longest.idleSinceMs <= steadyNow() - IDLE_MS ? longest : undefined;
  }

  private pastItsTurn(awaitedSinceMs: number): LimitedWorker | undefined {
    const [oldest, { atMs, pass }] = this.opened.entries().next().value as [LimitedWorker, Opening];
    const isOver = Math.max(atMs, awaitedSinceMs) <= steadyNow() - TURN_MS && this.passes - pass >= TURN_PASSES;
    return isOver ? oldest : undefined;
  }
}
