import { openSender, type FileNames } from '#connectors';
import type { RouteContext, RouteWorker } from '#runtime';
import { destinationRecords } from '#store';
import { BatchLoader, type ControlNumbering } from './batch-loader';
import { BatchSender } from './batch-sender';
import { DeliveryWorker } from './delivery-worker';

/** What the destinations of all routes share. */
export type SharedRecords = ControlNumbering & { fileNames: FileNames };

/** Opens a worker for each of a route's destinations. */
export async function openDeliveries(context: RouteContext, shared: SharedRecords): Promise<RouteWorker> {
  const { store } = context;
  const workers: DeliveryWorker[] = [];
  for (const destination of store.destinations) {
    const { target, concurrency, order } = destination;
    const records = destinationRecords(store, destination, shared.fileNames);
    const sender = await openSender(target, { concurrency, isOrdered: order !== 'none', records });
    const loader = new BatchLoader(store, destination, shared);
    workers.push(new DeliveryWorker(destination, new BatchSender(destination, loader, sender, context), context));
  }
  return { stop: async () => void (await Promise.all(workers.map((worker) => worker.close()))) };
}
