import { Job, type Queue } from 'bullmq';
import { steadyNow, StoreAwayError, untilAborted, type Log } from '#core';
import type { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import { jobData, jobName, type Work } from './job-data';
import type { QueueName } from './queues';
import * as scripts from './scripts';

/** What a process tells the others about a route: a queue has jobs, or there are files to put away or batches to seal. */
export type Topic = QueueName | 'tasks' | 'flush';

/** The scores of `include/jobs.lua` that are no time. */
export const [BEHIND, HELD, CLAIMED] = [-1, -2, -3];

const WAKE_EVERY_MS = 2000;

/** The state that a job is to have. Work that is finished has no `score`. */
export interface DescribedJob {
  queue: QueueName;
  id: string;
  score?: number;
  /** How long until it may start. Negative if that time has passed. */
  waitMs?: number;
  /** The work has had no job before. */
  isNew?: true;
  work?: Work;
}

/** Puts a route's jobs in the states that its work has. What a crash keeps it from doing is done by `checkQueue`. */
export class Jobs {
  /** Hears of each job that this process adds, and that may start at once. */
  onAdding?: (queue: QueueName, id: string) => void;
  private readonly wokenMs = new Map<QueueName, number>();
  private readonly placing = new Set<Promise<void>>();

  constructor(
    private readonly routeKeys: RouteKeys,
    private readonly channel: string,
    private readonly queueNamed: (name: string) => Queue | undefined,
    private readonly log: Log,
  ) {}

  /** Only for a queue of the configuration. */
  queue(name: QueueName): Queue {
    return this.queueNamed(`${this.routeKeys.route}.${name}`) as Queue;
  }

  /** Asks BullMQ, whose client would wait for as long as the store is away. */
  ask<T>(name: QueueName, call: (queue: Queue) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const answer = call(this.queue(name));
    return signal
      ? untilAborted(answer, signal, () => new StoreAwayError('The store did not answer in time.'))
      : answer;
  }

  /**
   * Takes the jobs that a script has changed, and does not wait for them. New work that is behind other work has mostly
   * moved up a moment later, so its job is left to `checkQueue`.
   */
  readonly follow = (jobs: DescribedJob[]): void => {
    const placed: Promise<void> = this.place(jobs.filter(({ isNew, score }) => !isNew || score !== BEHIND))
      .catch((error: unknown) => {
        if (this.routeKeys.connection.ready)
          this.log.warn({ err: error, route: this.routeKeys.route }, 'Could not add a job');
      })
      .finally(() => this.placing.delete(placed));
    this.placing.add(placed);
  };

  /** Resolves once the jobs that it was given so far are in place. */
  async settled(): Promise<void> {
    await Promise.all(this.placing);
  }

  async describe(queue: QueueName, ids: string[]): Promise<DescribedJob[]> {
    const { described } = await this.routeKeys.run(scripts.describeJobs, { queue, ids });
    return listOf(described);
  }

  /** BullMQ moves a job between these states only for a worker, so one that exists is removed and added again. */
  async place(all: DescribedJob[]): Promise<void> {
    const jobs = all.filter(({ queue }) => this.queue(queue));
    await Promise.all(jobs.map(async ({ queue, id, isNew }) => isNew ?? (await this.queue(queue).remove(id))));
    const added = Promise.all(jobs.map((job) => this.add(job)));
    for (const { queue, id, score } of jobs) if (score === 0) this.onAdding?.(queue, id);
    for (const { queue } of jobs) this.wakeWorkers(queue);
    await added;
    await this.checkBehind(jobs.filter(({ score }) => score === BEHIND));
  }

  announce(topic: Topic): void {
    this.routeKeys.connection.publish(this.channel, `${this.routeKeys.route} ${topic}`);
  }

  /** Does nothing if a job of that id exists. A held batch's job is added as waiting, since only a worker can fail it. */
  private async add({ queue: name, id, score, waitMs = 0, work }: DescribedJob): Promise<void> {
    if (!work) return;
    const queue = this.queue(name);
    const data = jobData(this.routeKeys.route, name, id, work);
    if (score !== BEHIND) {
      const lifo = 'tryNow' in work || undefined;
      return void (await queue.add(jobName(name, data), data, { jobId: id, delay: Math.max(0, waitMs), lifo }));
    }
    const job = new Job(queue, jobName(name, data), data, { ...queue.defaultJobOptions, jobId: id }, id);
    await job.addJob(await queue.getBackend().client, { addToWaitingChildren: true });
  }

  /** The work ahead may have ended while a job was on its way, and whoever ended it then found no job to move up. */
  private async checkBehind(jobs: DescribedJob[]): Promise<void> {
    for (const queue of new Set(jobs.map((job) => job.queue))) {
      const ids = jobs.flatMap((job) => (job.queue === queue ? job.id : []));
      const scores = await this.routeKeys.command<(string | null)[]>('zmscore', `jobs:${queue}`, ids);
      const moved = ids.filter((_, at) => scores[at] !== String(BEHIND));
      const states = await Promise.all(moved.map((id) => this.queue(queue).getJobState(id)));
      const stuck = moved.filter((_, at) => states[at] === 'waiting-children');
      if (stuck.length > 0) await this.place(await this.describe(queue, stuck));
    }
  }

  private wakeWorkers(queue: QueueName): void {
    if (steadyNow() - (this.wokenMs.get(queue) ?? 0) < WAKE_EVERY_MS) return;
    this.wokenMs.set(queue, steadyNow());
    this.announce(queue);
  }
}
