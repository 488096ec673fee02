import { openSender, type FileNames } from '#connectors';
import type { RouteContext, RouteWorker } from '#runtime';
import { destinationRecords } from '#store';
import { Courier } from './courier';
import { Dispatcher } from './dispatcher';
import { Loader, type ControlNumbering } from './load';

/** What the destinations of all routes share. */
export type SharedRecords = ControlNumbering & { fileNames: FileNames };

/** Opens a worker for each of a route's destinations. */
export async function openDeliveries(context: RouteContext, shared: SharedRecords): Promise<RouteWorker> {
  const { store } = context;
  const workers: Dispatcher[] = [];
  for (const destination of store.destinations) {
    const { target, concurrency, order } = destination;
    const records = destinationRecords(store, destination, shared.fileNames);
    const sender = await openSender(target, { concurrency, isOrdered: order !== 'none', records });
    const loader = new Loader(store, destination, shared);
    workers.push(new Dispatcher(destination, new Courier(destination, loader, sender, context), context));
  }
  return { stop: async () => void (await Promise.all(workers.map((worker) => worker.close()))) };
}
