import { queueNames } from './jobs';
import type { RouteStore } from './route-store';

export interface Depths {
  /** Of the server that holds the route. */
  usedBytes: number;
  /** Jobs, by the queue's name within the route. */
  queues: Record<string, { waiting: number; active: number }>;
}

export function readDepths({ space, route }: RouteStore, signal?: AbortSignal): Promise<Depths> {
  return space.run<Depths>('depths', { queues: queueNames(route) }, { signal });
}
