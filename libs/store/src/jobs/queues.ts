import { Queue, type QueueOptions } from 'bullmq';
import { withReplaced, type Route } from '#config';
import type { Space } from '../scripting/space';

/** Within a route. BullMQ knows a queue as `<route>.<name>`. */
export type QueueName = 'split' | 'assign' | `deliver.${string}`;

const KEPT_COMPLETED_JOBS = 100;

export function deliveryQueue(destination: string): QueueName {
  return `deliver.${destination}`;
}

export function queueNames({ to }: Route): QueueName[] {
  return ['split', 'assign', ...withReplaced(to).map(({ name }) => deliveryQueue(name))];
}

/** The prefix puts a route's queues on the shard that has its other keys. */
export function queueSpec(space: Space, queue: QueueName): QueueOptions & { name: string } {
  return {
    name: `${space.route}.${queue}`,
    prefix: `${space.prefix}q`,
    connection: space.connection.queueClient,
    skipVersionCheck: true,
    streams: { events: { maxLen: 100 } },
    defaultJobOptions: {
      // The worker says how long to wait, and when to give up.
      attempts: 1e9,
      backoff: { type: 'millrace' },
      stackTraceLimit: 0,
      removeOnComplete: KEPT_COMPLETED_JOBS,
    },
  };
}

/** For a queue that this process may not have registered, such as that of a destination which is no longer configured. */
export async function withQueue<T>(space: Space, name: QueueName, use: (queue: Queue) => Promise<T>): Promise<T> {
  const spec = queueSpec(space, name);
  const queue = new Queue(spec.name, spec).on('error', () => undefined);
  try {
    return await use(queue);
  } finally {
    await queue.close();
  }
}
