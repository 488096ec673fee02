import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { steadyNow, type Log } from '#core';
import { MINUTE_MS, recordHistory } from '../history/history';
import { applyPauses } from '../operating/switches';
import type { RouteStore } from '../route-store';
import { listOf } from '../scripting/script';
import { checkQueue, recountIntakes } from './check-queue';
import { JobWorker, type Service } from './job-worker';
import type { Topic } from './jobs';
import { queueNames, type QueueName } from './queues';
import * as scripts from './scripts';
import { WorkerLimit } from './worker-limit';

const BUSY_TICK_MS = 1000;
const IDLE_TICK_MS = 2500;
/** Among hundreds of routes, for one that has nothing at all to do. News of work wakes it at once. */
const RESTING_TICK_MS = 3 * IDLE_TICK_MS;
const AWAKE_MS = 60_000;
/** How long a route may go without a check of its queues while workers wait for their turn. */
const CHECK_PUT_OFF_MS = 30_000;
const STEP_BACK_MS = 1000;

interface Events {
  /** The route has work. */
  busy: [];
  /** There are files to claim or put away. */
  tasks: [];
  /** An open batch is to be sealed after this many milliseconds. */
  deadline: [waitMs: number];
  /** Some of the batches that an operator has skipped, and whose items are not dead letters yet. */
  skipped: [destination: string, ids: string[]];
}

/** What one service has registered with a route's heartbeat. */
export interface Subscription {
  /** Works on a queue's jobs. */
  serve(service: Service): void;
  serves(queue: QueueName): boolean;
  on<Name extends keyof Events>(event: Name, listener: (...args: Events[Name]) => void): void;
  /** Takes no more jobs, hears no more events, and waits for the jobs in hand. */
  close(): Promise<void>;
}

/** A route's heartbeat in this process, which keeps its workers open while it has work. See `tick.lua`. */
export class Heartbeat {
  /** The sealed work of destinations that are no longer configured, as of the last beat. */
  removed = { items: 0, bytes: 0 };
  private readonly id = randomUUID();
  private readonly events = new EventEmitter<Events>().setMaxListeners(0);
  private readonly limit: WorkerLimit;
  private workers: JobWorker[] = [];
  private timer?: NodeJS.Timeout;
  private state: 'new' | 'working' | 'stopped' = 'new';
  private awakeUntilMs = 0;
  private mayRest = false;
  /** The next beat is far off. */
  private isResting = false;
  /** As of the last beat: how far this process's clock had been set back, and how often the store's. */
  private clocks?: { setBackMs: number; steps: number };
  private checkPutOffSinceMs?: number;
  private checking?: Promise<void>;
  /** The latest minute that this process has marked as measured in the route's history. */
  private recordedMinute?: number;

  constructor(
    private readonly store: RouteStore,
    private readonly log: Log,
  ) {
    this.limit = WorkerLimit.of(store.routeKeys.connection);
  }

  subscribe(): Subscription {
    const events = this.events as EventEmitter;
    const workers: JobWorker[] = [];
    const removals: (() => void)[] = [];
    return {
      serve: (service) => {
        const worker = new JobWorker(service, this.store.routeKeys, this.store.jobs, this.log);
        workers.push(worker);
        this.workers.push(worker);
        this.open(worker, false);
      },
      serves: (queue) => workers.some(({ service }) => service.queue === queue),
      on(event, listener) {
        const untyped = listener as () => void;
        events.on(event, untyped);
        removals.push(() => events.off(event, untyped));
      },
      close: async () => {
        for (const remove of removals) remove();
        this.workers = this.workers.filter((worker) => !workers.includes(worker));
        await Promise.all(workers.map((worker) => this.close(worker)));
      },
    };
  }

  /**
   * With `sleeps`, the workers are closed while the route is idle, which delays its next message a little. With `rests`,
   * it also beats less often then.
   */
  start(sleeps: boolean, rests = false): void {
    this.state = 'working';
    this.mayRest = rests;
    this.store.jobs.onAdding = (queue, id) => {
      const worker = this.workers.find(({ service }) => service.queue === queue);
      worker?.nextJob.noteAdded(id);
      if (worker) this.open(worker, true);
      this.endRest();
    };
    if (!sleeps) this.wake([], Infinity);
    void this.beat();
  }

  hear(topic: Topic): void {
    this.endRest();
    if (topic === 'tasks') this.events.emit('tasks');
    else if (topic === 'flush') this.events.emit('deadline', 0);
    else this.wake([topic]);
  }

  /** Call it after the subscriptions are closed. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    clearTimeout(this.timer);
    await this.store.jobs.settled();
  }

  private wake(withWork: QueueName[], forMs = AWAKE_MS): void {
    if (this.state !== 'working') return;
    this.awakeUntilMs = Math.max(this.awakeUntilMs, steadyNow() + forMs);
    for (const worker of this.workers) this.open(worker, withWork.includes(worker.service.queue));
    if (!this.waitsForWorker) this.events.emit('busy');
  }

  /** Only the workers of a route that may sleep count against the limit. */
  private open(worker: JobWorker, hasWork: boolean): void {
    if (this.state !== 'working' || steadyNow() >= this.awakeUntilMs) return;
    if (this.awakeUntilMs === Infinity) return worker.open();
    if (hasWork) worker.expectJob();
    this.limit.admit(worker, hasWork);
  }

  private get isCrowded(): boolean {
    return this.limit.isCrowded && this.awakeUntilMs !== Infinity;
  }

  private get waitsForWorker(): boolean {
    return this.workers.some((worker) => this.limit.isWaiting(worker));
  }

  private close(worker: JobWorker): Promise<void> {
    this.limit.forget(worker);
    return worker.close();
  }

  private async beat(): Promise<void> {
    this.isResting = false;
    const isQuiet = await this.tick().catch((error: unknown) => this.report(error, 'The store failed a heartbeat'));
    if (this.state === 'stopped') return;
    const awake = steadyNow() < this.awakeUntilMs;
    if (!awake) for (const worker of this.workers) void this.close(worker);
    this.isResting = this.mayRest && !awake && isQuiet === true;
    this.beatEvery(this.isResting ? RESTING_TICK_MS : awake && !this.isCrowded ? BUSY_TICK_MS : IDLE_TICK_MS);
  }

  /** On the same instants for every route, so that their calls share a write. */
  private beatEvery(everyMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.beat(), everyMs - (performance.now() % everyMs) + 1);
  }

  private endRest(): void {
    if (this.isResting && this.state === 'working') this.beatEvery(IDLE_TICK_MS);
    this.isResting = false;
  }

  /** True if the route has nothing to do, now or at a known time. */
  private async tick(): Promise<boolean> {
    const { routeKeys, route, destinations } = this.store;
    const tick = await routeKeys.run(scripts.tick, {
      worker: this.id,
      present: this.workers.map(({ service }) => service.queue),
      queues: queueNames(route),
      destinations: destinations.map(({ name }) => name),
    });
    this.removed = tick.removed;
    if (this.state !== 'working') return false;
    this.recordMinute(tick.now);
    this.store.problems.review(!!tick.hasProblems).catch(() => undefined);
    if (tick.unappliedPauses) await applyPauses(this.store, tick.unappliedPauses);
    await this.noticeClocks(tick);
    if (tick.flushing) this.events.emit('deadline', 0);
    else if (tick.nextDeadlineMs !== undefined) this.events.emit('deadline', tick.nextDeadlineMs - tick.now);
    if (tick.checksJobs) this.checking ??= this.checkJobs(tick).finally(() => (this.checking = undefined));
    for (const worker of this.workers) worker.restoreCap().catch(() => undefined);
    if (!tick.busy) return !tick.hasProblems && !tick.flushing && tick.nextDeadlineMs === undefined;
    this.wake(listOf(tick.withWork));
    const isAlone = Object.values(tick.workers).every((count) => count === 1);
    for (const worker of this.workers) {
      worker.setPeers(tick.workers[worker.service.queue] ?? 1);
      worker.awaitsNextJob = isAlone && route.reply !== undefined;
    }
    if (tick.tasks) this.events.emit('tasks');
    for (const [destination, ids] of Object.entries(tick.skipped ?? {})) this.events.emit('skipped', destination, ids);
    return false;
  }

  private recordMinute(nowMs: number): void {
    const minute = Math.floor(nowMs / MINUTE_MS);
    if (minute === this.recordedMinute) return;
    this.recordedMinute = minute;
    recordHistory(this.store.routeKeys, this.removed.items).catch((error: unknown) =>
      this.report(error, 'Could not record the history'),
    );
  }

  /** BullMQ's delays and limits end at a time of day, and so would last for as much longer as a clock is set back. */
  private async noticeClocks({ clockSteps: steps = 0, busy }: scripts.Tick): Promise<void> {
    const [before, setBackMs] = [this.clocks, steadyNow() - Date.now()];
    this.clocks = { setBackMs, steps };
    if (!before || !busy || (steps <= before.steps && setBackMs < before.setBackMs + STEP_BACK_MS)) return;
    const { route, jobs } = this.store;
    this.log.warn({ route: route.name }, 'A clock was set back. Work that waits is tried again now');
    const queues = queueNames(route).map((name) => jobs.queue(name));
    await Promise.all(queues.flatMap((queue) => [queue.promoteJobs(), queue.removeRateLimitKey()]));
  }

  private async checkJobs({ now, outages, grown }: scripts.Tick): Promise<void> {
    const { store } = this;
    const check = (queue: QueueName) => checkQueue(store, queue, { atMs: now, isOutage: outages?.[queue] ?? false });
    const isPutOff = this.isCrowded && steadyNow() < (this.checkPutOffSinceMs ??= steadyNow()) + CHECK_PUT_OFF_MS;
    if (!isPutOff) this.checkPutOffSinceMs = undefined;
    const checkAll = async () => this.state === 'working' && Promise.all(queueNames(store.route).map(check));
    const checked = isPutOff ? undefined : this.isCrowded ? this.limit.upkeep.run(checkAll) : checkAll();
    await Promise.all([checked, recountIntakes(store, listOf(grown))]).catch((error: unknown) =>
      this.report(error, 'Could not compare the queues with the store'),
    );
  }

  private report(error: unknown, text: string): void {
    if (this.state === 'working') this.log.error({ err: error, route: this.store.route.name }, text);
  }
}
