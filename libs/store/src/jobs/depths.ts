import { paceOf } from '../payloads/limits';
import type { RouteStore } from '../route-store';
import { deliveryQueue, queueNames, type QueueName } from './queues';
import * as scripts from './scripts';

/** A queue's jobs, by state. */
export interface QueueDepth {
  waiting: number;
  active: number;
  delayed: number;
  failed: number;
  behind: number;
  /** Those that further workers could start: no more than are waiting, and than the caps leave room for. */
  startable: number;
  /** The processes that serve the queue. They are only counted while the route has work. */
  workers: number;
}

export interface Depths {
  /** Of the server that holds the route. */
  usedBytes: number;
  queues: Record<string, QueueDepth>;
}

const NO_JOBS = { waiting: 0, active: 0, delayed: 0, failed: 0, behind: 0, startable: 0 };

/** BullMQ is asked only about the queues for which the store lists work. */
export async function readDepths(store: RouteStore, signal?: AbortSignal): Promise<Depths> {
  const { routeKeys, route, jobs, destinations, predecessors } = store;
  const [{ queues: listed }, usedBytes] = await Promise.all([
    routeKeys.run(scripts.countWork, { queues: queueNames(route) }, { signal }),
    routeKeys.measureMemory(signal),
  ]);
  const paces = destinations.filter(({ name }) => listed[deliveryQueue(name)]?.jobs).map(paceOf);
  const { room = {} } = paces.length > 0 ? await routeKeys.run(scripts.callRoom, { paces }, { signal }) : {};
  const calls = new Map(Object.entries(room));

  async function depthOf(name: QueueName, concurrency: number, most = Infinity): Promise<[string, QueueDepth]> {
    const { jobs: count = 0, workers = 0 } = listed[name] ?? {};
    if (count === 0) return [name, { ...NO_JOBS, workers }];
    const [counts, paused] = await jobs.ask(
      name,
      (queue) => Promise.all([queue.getJobCounts(), queue.isPaused()]),
      signal,
    );
    const { waiting = 0, active = 0, delayed = 0, failed = 0, 'waiting-children': behind = 0 } = counts;
    const startable = paused ? 0 : Math.max(0, Math.min(waiting, concurrency - active, most));
    return [name, { waiting, active, delayed, failed, behind, startable, workers }];
  }

  const queues = await Promise.all([
    depthOf('split', route.concurrency),
    depthOf('assign', 1),
    ...destinations.map(({ name, concurrency }) =>
      depthOf(deliveryQueue(name), concurrency, predecessors.waitsFor(name) ? 0 : calls.get(name)),
    ),
  ]);
  return { usedBytes, queues: Object.fromEntries(queues) };
}
