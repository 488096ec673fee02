import { Queue, type QueueOptions } from 'bullmq';
import { withReplaced, type Route } from '#config';
import type { RouteKeys } from '../scripting/route-keys';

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
export function queueSpec(routeKeys: RouteKeys, queue: QueueName): QueueOptions & { name: string } {
  return {
    name: `${routeKeys.route}.${queue}`,
    prefix: `${routeKeys.prefix}q`,
    connection: routeKeys.connection.queueClient,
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
export async function withQueue<T>(
  routeKeys: RouteKeys,
  name: QueueName,
  use: (queue: Queue) => Promise<T>,
): Promise<T> {
  const spec = queueSpec(routeKeys, name);
  const queue = new Queue(spec.name, spec).on('error', () => undefined);
  try {
    return await use(queue);
  } finally {
    await queue.close();
  }
}
