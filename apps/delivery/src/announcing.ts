import { allRanges, writerOf, type BlobReader } from '#batching';
import type { Announced, Claimed, RouteStore } from '#store';
import type { LoadedBatch } from './batch-loader';

/** Tells the store of the interchanges that an attempt is about to send, for a layout with `acknowledgeWithin`. */
export async function announce(
  store: RouteStore,
  blobReader: BlobReader,
  { head, stored }: Claimed,
  { layout, deliveries, rows }: LoadedBatch,
): Promise<void> {
  const ofBatch = rows ? [] : [...new Set((await allRanges(blobReader, head)).map(([blob]) => blob))];
  const announced = deliveries.flatMap(({ id, count }, at): Announced | [] => {
    const row = rows?.[at];
    const control = (stored.control as number) + (row ? stored.done + at : 0);
    const interchange = writerOf(layout).interchange?.(head.envelope as string, control);
    if (!interchange) return [];
    return { id, destination: head.destination, facts: { ...interchange, count }, blobs: row ? [row.blob] : ofBatch };
  });
  if (announced.length > 0) await store.interchanges.announce(store.routeKeys, announced);
}
