import type { Queue, QueueOptions } from 'bullmq';
import { withReplaced, type Route } from '#config';
import type { Log } from './connection/log';
import type { Space } from './space';

export type QueueName = 'split' | 'assign' | `deliver.${string}`;

/** What a process tells the others about a route: there are jobs, files to put away, or open batches to seal. */
export type Topic = 'jobs' | 'chores' | 'flush';

const WAKE_EVERY_MS = 2000;

export function queueNames({ to }: Route): QueueName[] {
  return ['split', 'assign', ...withReplaced(to).map(({ name }) => `deliver.${name}` as const)];
}

/** `lua/include/jobs.lua` counts waiting jobs under these names. */
export function queueSpec(space: Space, queue: QueueName): QueueOptions & { name: string } {
  return {
    name: `${space.route}.${queue}`,
    prefix: `${space.prefix}q`,
    connection: space.connection.queueClient,
    skipVersionCheck: true,
    streams: { events: { maxLen: 100 } },
    defaultJobOptions: { removeOnComplete: true, removeOnFail: 20 },
  };
}

/**
 * A route's BullMQ queues. A job carries nothing: it tells a worker to look in the store, where the work stays listed
 * until it is done. So a job that is lost or repeated costs only time, and the pulse adds those that are missing.
 */
export class Jobs {
  private wokenMs = 0;

  constructor(
    private readonly space: Space,
    private readonly channel: string,
    private readonly queueNamed: (name: string) => Queue,
    private readonly log: Log,
  ) {}

  queue(name: QueueName): Queue {
    return this.queueNamed(`${this.space.route}.${name}`);
  }

  add(queue: QueueName, count: number): void {
    if (count === 0) return;
    const job = { name: 'look', data: {} };
    const target = this.queue(queue);
    const added =
      count === 1 ? target.add(job.name, job.data) : target.addBulk(Array.from({ length: count }, () => job));
    added.catch((error: unknown) =>
      this.log.warn({ err: error, route: this.space.route, queue }, 'Could not add a job'),
    );
    if (Date.now() - this.wokenMs < WAKE_EVERY_MS) return;
    this.wokenMs = Date.now();
    this.announce('jobs');
  }

  announce(topic: Topic): void {
    this.space.connection.publish(this.channel, `${this.space.route} ${topic}`);
  }
}
