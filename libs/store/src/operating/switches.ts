import { randomUUID } from 'node:crypto';
import type { Queue } from 'bullmq';
import { untilAborted } from '#core';
import { deliveryQueue } from '../jobs/queues';
import type { RouteStore } from '../route-store';
import type { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

// An operator's switches for a route. Given the `routeKeys` of a `RouteAdmin`, they are recorded under its actor.

const AFTER_ACTION_MS = 2000;

function onDeliveryQueues<T>(
  store: RouteStore,
  call: (queue: Queue) => Promise<T>,
  signal?: AbortSignal,
): Promise<T[]> {
  return Promise.all(store.destinations.map(({ name }) => store.jobs.ask(deliveryQueue(name), call, signal)));
}

/**
 * Waits a while for the calls to BullMQ that follow an action. The action is done once the store has recorded it, and
 * the heartbeat brings the queues into line with that record, so a delay here is no failure.
 */
export async function afterAction(calls: Promise<unknown>): Promise<void> {
  const overdue = new Error();
  await untilAborted(calls, AbortSignal.timeout(AFTER_ACTION_MS), () => overdue).catch((error: unknown) => {
    if (error !== overdue) throw error;
  });
}

/** Every batch that is open now is to be sealed. */
export async function sealOpenBatches(store: RouteStore, routeKeys = store.routeKeys): Promise<void> {
  await routeKeys.run(scripts.control, { action: 'flush', token: randomUUID(), isRecorded: true }, { durable: true });
  store.jobs.announce('flush');
}

/** For `destination` and those that it replaces, or for all. */
export async function setPaused(
  store: RouteStore,
  paused: boolean,
  { routeKeys = store.routeKeys, destination }: { routeKeys?: RouteKeys; destination?: string } = {},
): Promise<void> {
  const destinations = store.destinations
    .filter(({ name, replacedBy }) => !destination || destination === name || destination === replacedBy)
    .map(({ name }) => name);
  await routeKeys.run(scripts.setPaused, { token: randomUUID(), paused, destinations, destination }, { durable: true });
  await afterAction(applyPauses(store, Object.fromEntries(destinations.map((name) => [name, paused]))));
}

/** Pauses and resumes the queues that this process knows, until they are as the latest action wants them. */
export async function applyPauses(store: RouteStore, pauses: scripts.Pauses): Promise<void> {
  const known = Object.entries(pauses).filter(([name]) => store.destinations.some((one) => one.name === name));
  if (known.length === 0) return;
  await Promise.all(
    known.map(([name, paused]) => store.jobs.queue(deliveryQueue(name))[paused ? 'pause' : 'resume']()),
  );
  const { unapplied } = await store.routeKeys.run(scripts.notePauses, { applied: Object.fromEntries(known) });
  await applyPauses(store, unapplied);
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
export async function endBackoff(
  store: RouteStore,
  action: 'hurry' | 'retry',
  routeKeys = store.routeKeys,
  isRecorded = action === 'retry',
): Promise<void> {
  const step = (isRecorded: boolean) =>
    routeKeys.run(scripts.control, { action, token: randomUUID(), isRecorded }, { durable: true });
  for (let { more } = await step(isRecorded); more;) ({ more } = await step(false));
  await afterAction(onDeliveryQueues(store, (queue) => Promise.all([queue.promoteJobs(), queue.removeRateLimitKey()])));
}
