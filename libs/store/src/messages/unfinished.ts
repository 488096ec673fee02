import { allRanges, bulkOfBlob } from '#batching';
import { parseId } from '#core';
import { readBatches } from '../operating/batches';
import type { RouteAdmin } from '../operating/route-admin';

/** With more than these, such work is not rare, and is found by looking at every intake. */
const MOST_UNFINISHED = 5000;
const MOST_HELD = 500;

export function stampOfId(id: string): string {
  return parseId(id)?.stamp ?? '';
}

/** The intakes that are not wholly assigned, or whose rows are still needed. Nothing if there are very many. */
export async function unfinishedIntakes({ routeKeys }: RouteAdmin): Promise<string[] | undefined> {
  // In this order, an intake that is assigned between the two reads is still found.
  const unassigned = await routeKeys.command<string[]>('zrange', 'unassigned', [0, MOST_UNFINISHED]);
  const blobs = await routeKeys.command<string[]>('zrange', 'undelivered', [0, MOST_UNFINISHED]);
  if (Math.max(unassigned.length, blobs.length) > MOST_UNFINISHED) return undefined;
  return [...unassigned, ...blobs.map((blob) => stampOfId(bulkOfBlob(blob)))];
}

export interface HeldRows {
  byBulk: Map<string, number>;
  /** False if there are more held batches than were read. */
  isComplete: boolean;
}

export async function readHeldRows(admin: RouteAdmin): Promise<HeldRows> {
  const ids = await admin.routeKeys.command<string[]>('zrange', 'held', [-MOST_HELD - 1, -1]);
  const byBulk = new Map<string, number>();
  const records = ids.length > 0 ? await readBatches(admin, ids) : [];
  const held = records.flatMap((record) => (record?.stored ? record.head : []));
  for (const [blob, , count] of (await Promise.all(held.map((head) => allRanges(admin.payloads, head)))).flat())
    byBulk.set(bulkOfBlob(blob), (byBulk.get(bulkOfBlob(blob)) ?? 0) + count);
  return { byBulk, isComplete: ids.length <= MOST_HELD };
}
