import { setTimeout as sleep } from 'node:timers/promises';
import { DelayedError, UnrecoverableError, WaitingError, Worker, type Job } from 'bullmq';
import { errorText, steadyNow, type Log } from '#core';
import type { RouteKeys } from '../scripting/route-keys';
import type { Jobs } from './jobs';
import { NextJob } from './next-job';
import { queueSpec, type QueueName } from './queues';
import { workerBackend } from './worker-backend';
import type { LimitedWorker } from './worker-limit';

const CLOSE_WAIT_MS = 2000;
const AFTER_ERROR_MS = 2000;
/** Time enough for the worker of a busy process to fetch a job that it has been told of. */
const FETCH_MS = 1000;
/** Longer than it takes to put a job behind the work that it waits for. */
const SET_ASIDE_MS = 5000;
/** An operator may end a wait just before a worker puts it on the queue, so a job asks the store again after this long. */
const LONGEST_LIMIT_MS = 2000;

/** Where a job goes when its worker lets go of it. */
export type JobEnd =
  | { state: 'done'; result?: object }
  /** To the back of the queue, or with `first` to its front. */
  | { state: 'waiting'; first?: boolean }
  /** Without a `cause`, nothing was tried, and the job's count of attempts stays as it is. */
  | { state: 'delayed'; waitMs: number; cause?: string }
  /** No job of the queue may start for that long. */
  | { state: 'limited'; waitMs: number }
  | { state: 'behind' }
  | { state: 'held'; cause: string };

/** A job, as the service that works on it sees it. */
export type JobInHand = Pick<Job, 'timestamp' | 'attemptsMade' | 'updateData'> & { id: string };

export interface Service {
  queue: QueueName;
  /** Holds across all replicas. */
  concurrency: number;
  /** In one process. */
  most?: number;
  /** `lost` aborts if the job's lock runs out, after which another worker may get it. */
  work(job: JobInHand, lost: AbortSignal): Promise<JobEnd>;
}

class Backoff extends Error {
  constructor(
    cause: string,
    readonly waitMs: number,
  ) {
    super(cause);
  }
}

/** This process's BullMQ worker for one queue. It exists only while the route is awake, as each costs a connection. */
export class JobWorker implements LimitedWorker {
  readonly nextJob = new NextJob();
  /** Whether a finished job may stay active for a moment, so that `nextJob` comes sooner. */
  awaitsNextJob = false;
  private peers = 1;
  private worker?: Worker;
  /** Whether the open worker has had an answer from its queue. */
  private hasAsked = false;
  private activeMs = 0;
  private expectsUntilMs = 0;
  private readonly closing = new Set<Promise<void>>();
  private readonly running = new Map<string, Promise<JobEnd>>();

  constructor(
    readonly service: Service,
    private readonly routeKeys: RouteKeys,
    private readonly jobs: Jobs,
    private readonly log: Log,
  ) {}

  /** BullMQ gives the next job to the worker that has just ended one. Even shares let one that is added get work too. */
  private get share(): number {
    const { concurrency, most = Infinity } = this.service;
    return Math.min(most, Math.ceil(concurrency / this.peers));
  }

  get idleSinceMs(): number {
    return this.hasAsked && this.running.size === 0 ? Math.max(this.activeMs, this.expectsUntilMs) : Infinity;
  }

  get beginsWork(): boolean {
    return this.service.queue === 'split';
  }

  /** Its queue has a job for it. */
  expectJob(): void {
    this.expectsUntilMs = steadyNow() + FETCH_MS;
  }

  /** `peers` are the live processes that work on this queue. */
  setPeers(peers: number): void {
    this.peers = peers;
    if (this.worker) this.worker.concurrency = this.share;
  }

  open(): void {
    if (this.worker) return;
    this.hasAsked = false;
    const { name, prefix, connection } = queueSpec(this.routeKeys, this.service.queue);
    const worker = (this.worker = new Worker(
      name,
      (job, token, lost) => this.process(job, token, lost as AbortSignal),
      {
        prefix,
        connection,
        skipVersionCheck: true,
        autorun: false,
        concurrency: this.share,
        // The store fences off a worker that has lost its lock, so the lock can be short, and a stall condemns nothing.
        lockDuration: 4000,
        stalledInterval: 1000,
        maxStalledCount: Number.MAX_SAFE_INTEGER,
        // Without a limiter, a worker takes no notice of `Queue.rateLimit`.
        limiter: { max: 1e9, duration: 1000 },
        maximumRateLimitDelay: 250,
        runRetryDelay: 500,
        drainDelay: 2,
        settings: {
          backoffStrategy: (_attempts, _type, error) => (error instanceof Backoff ? error.waitMs : AFTER_ERROR_MS),
        },
      },
      workerBackend,
    ));
    for (const event of ['active', 'drained'] as const)
      worker.once(event, () => (this.hasAsked ||= this.worker === worker));
    worker.on('lockRenewalFailed', (ids) => ids.forEach((id) => worker.cancelJob(id)));
    // Lost locks and connections. The store's connection reports an outage once.
    worker.on('error', () => undefined);
    void this.run(worker);
  }

  /** A queue that someone obliterates loses its cap along with its jobs. */
  async restoreCap(): Promise<void> {
    if (!this.worker) return;
    const queue = this.jobs.queue(this.service.queue);
    if (!(await queue.getGlobalConcurrency())) await queue.setGlobalConcurrency(this.service.concurrency);
  }

  /** Takes no more jobs. Resolves when those in hand have ended, and BullMQ has been told or has had time to be. */
  async close(): Promise<void> {
    if (this.worker) {
      const closed: Promise<void> = this.worker
        .close()
        .catch(() => undefined)
        .finally(() => this.closing.delete(closed));
      this.closing.add(closed);
      this.worker = undefined;
    }
    if (this.closing.size === 0) return;
    const ended = Promise.allSettled(this.running.values());
    await Promise.race([Promise.all(this.closing), ended.then(() => sleep(CLOSE_WAIT_MS, undefined, { ref: false }))]);
  }

  /** No job is taken before the cap is set. */
  private async run(worker: Worker): Promise<void> {
    const { queue, concurrency } = this.service;
    while (this.worker === worker) {
      try {
        await this.jobs.queue(queue).setGlobalConcurrency(concurrency);
        return await worker.run();
      } catch {
        await sleep(AFTER_ERROR_MS, undefined, { ref: false });
      }
    }
  }

  private async process(job: Job, token: string | undefined, lost: AbortSignal): Promise<object | undefined> {
    this.nextJob.noteStarted(job.id as string);
    const end = await this.work(job as JobInHand, lost);
    const { queue } = this.service;
    switch (end.state) {
      case 'done':
        if (this.awaitsNextJob) await this.nextJob.added();
        return end.result;
      case 'held':
        throw new UnrecoverableError(end.cause);
      case 'delayed':
        if (end.cause !== undefined) throw new Backoff(end.cause, end.waitMs);
        await job.moveToDelayed(Date.now() + end.waitMs, token);
        throw new DelayedError();
      case 'limited':
        await this.jobs.queue(queue).rateLimit(Math.max(1, Math.min(LONGEST_LIMIT_MS, Math.ceil(end.waitMs))));
        throw Worker.RateLimitError();
      case 'behind':
        await job.moveToDelayed(Date.now() + SET_ASIDE_MS, token);
        this.jobs.follow(await this.jobs.describe(queue, [job.id as string]));
        throw new DelayedError();
      case 'waiting':
        await (end.first ? job.moveToWait(token) : job.moveToDelayed(Date.now(), token));
        throw end.first ? new WaitingError() : new DelayedError();
    }
  }

  /** A job whose lock ran out while the store was away can come back to the process that is still working on it. */
  private work(job: JobInHand, lost: AbortSignal): Promise<JobEnd> {
    const earlier = this.running.get(job.id);
    const end: Promise<JobEnd> = (earlier?.then(() => this.service.work(job, lost)) ?? this.service.work(job, lost))
      .catch((error: unknown): JobEnd => {
        const fields = { err: error, route: this.routeKeys.route, queue: this.service.queue, job: job.id };
        if (this.routeKeys.connection.ready) this.log.warn(fields, 'A job failed, and is retried');
        return { state: 'delayed', waitMs: AFTER_ERROR_MS, cause: errorText(error) };
      })
      .finally(() => {
        [this.activeMs, this.expectsUntilMs] = [steadyNow(), 0];
        if (this.running.get(job.id) === end) this.running.delete(job.id);
      });
    this.running.set(job.id, end);
    return end;
  }
}
