import { randomUUID } from 'node:crypto';
import type { Queue } from 'bullmq';
import { deliveryQueue } from '../jobs/queues';
import type { RouteStore } from '../route-store';
import * as scripts from './scripts';

// An operator's switches for a route.

function onDeliveryQueues<T>(
  store: RouteStore,
  call: (queue: Queue) => Promise<T>,
  signal?: AbortSignal,
): Promise<T[]> {
  return Promise.all(store.destinations.map(({ name }) => store.jobs.ask(deliveryQueue(name), call, signal)));
}

/** Every batch that is open now is to be sealed. */
export async function sealOpenBatches({ routeKeys, jobs }: RouteStore, signal?: AbortSignal): Promise<void> {
  await routeKeys.run(scripts.control, { action: 'flush', token: randomUUID() }, { durable: true, signal });
  jobs.announce('flush');
}

export async function setPaused(store: RouteStore, paused: boolean, signal?: AbortSignal): Promise<void> {
  await onDeliveryQueues(store, (queue) => (paused ? queue.pause() : queue.resume()), signal);
  // A durable call waits for all that its shard has written before it.
  await store.routeKeys.run(
    scripts.control,
    { action: paused ? 'paused' : 'resumed', token: randomUUID() },
    { durable: true, signal },
  );
}

/** For each of the route's `destinations`. */
export function arePaused(store: RouteStore, signal?: AbortSignal): Promise<boolean[]> {
  return onDeliveryQueues(store, (queue) => queue.isPaused(), signal);
}

/** A destination that is added to a paused route is paused too. One that no worker has served has no concurrency set. */
export async function pauseNewDestinations(store: RouteStore): Promise<void> {
  if (store.destinations.length < 2) return;
  const queues = await onDeliveryQueues(store, async (queue) => ({ queue, ...(await queue.getMeta()) }));
  const known = queues.filter(({ concurrency, paused }) => paused || concurrency);
  if (known.length === 0 || !known.every(({ paused }) => paused)) return;
  await Promise.all(queues.filter((one) => !known.includes(one)).map(({ queue }) => queue.pause()));
}

/** Ends the pauses between attempts. With `retry`, also one that the receiver has asked for with Retry-After. */
export async function endBackoff(store: RouteStore, action: 'hurry' | 'retry', signal?: AbortSignal): Promise<void> {
  const input = { action, token: action === 'retry' ? randomUUID() : undefined };
  while ((await store.routeKeys.run(scripts.control, input, { durable: true, signal })).more);
  await onDeliveryQueues(store, (queue) => Promise.all([queue.promoteJobs(), queue.removeRateLimitKey()]), signal);
}
