import { setTimeout as sleep } from 'node:timers/promises';
import { allRanges, parcelId, readTable, type BatchHead, type OpenBatch } from '#batching';
import type { StoredBatch } from '../delivering';
import { Refusal, type Desk, type Page, type Paging } from './desk';

export interface SealedRecord {
  head: BatchHead;
  stored: StoredBatch;
  /** When it may next be tried, if it is first in line. */
  dueMs?: number;
}

export type BatchRecord = SealedRecord | { head: OpenBatch; stored?: undefined };

/** A batch, or with `place` one of its items. */
export interface Spot {
  record: BatchRecord;
  place?: number;
}

function recordOf(text: string, dueMs?: number): BatchRecord {
  const parsed = JSON.parse(text) as StoredBatch | OpenBatch;
  return 'head' in parsed ? { head: JSON.parse(parsed.head) as BatchHead, stored: parsed, dueMs } : { head: parsed };
}

/** `ids` must be well-formed batch ids. */
export async function readBatches({ space }: Desk, ids: string[]): Promise<(BatchRecord | undefined)[]> {
  const [{ dueMs }, texts] = await space.runForAttachments<{ dueMs: Record<string, number> }>('read-batches', { ids });
  return texts.map((text, at) => (text ? recordOf(text, dueMs[ids[at] as string]) : undefined));
}

/** Delivered batches come newest first, from among all that have finished, so a page of them may be short. */
export async function listBatches(
  desk: Desk,
  state: 'open' | 'pending' | 'held' | 'delivered',
  paging: Paging,
): Promise<Page<BatchRecord>> {
  const key = { open: 'opened', pending: 'pending', held: 'held', delivered: 'past:batches' }[state];
  const { entries, next } = await desk.page(key, paging, state === 'delivered' ? 'falling' : 'rising');
  const members = entries.map(([member]) => member);
  if (members.length === 0) return { entries: [] };
  if (state === 'open') {
    const texts = await desk.space.command<(string | null)[]>('hmget', 'open', members);
    return { entries: texts.flatMap((text) => (text ? recordOf(text) : [])), next };
  }
  const records = await readBatches(desk, members);
  return { entries: records.flatMap((record) => (record?.stored?.state === state ? record : [])), next };
}

/** How many batches have been held since `asOf` or earlier. No other can come to be among them. */
export async function countHeld(desk: Desk): Promise<{ total: number; asOf: number }> {
  const { now: asOf } = await desk.gauge();
  // Until that millisecond has passed, another batch could be held in it.
  await sleep(2);
  return { total: await desk.space.command<number>('zcount', 'held', ['-inf', asOf]), asOf };
}

/** The id by which a receiver knows it. */
export function idOfSpot({ record, place }: Spot): string {
  return record.stored && record.head.each && place !== undefined ? parcelId(record.head, place) : record.head.id;
}

/** Checking is needed before any read, as a payload that has been purged reads as a failure of the spill. */
export async function requireBlobs(desk: Desk, id: string, blobs: string[]): Promise<void> {
  const keys = [...new Set(blobs)].map((blob) => `blob:${blob}`);
  if (keys.length > 0 && (await desk.onKeys<number>('exists', keys)) < keys.length) throw contentPurged(id);
}

export function contentPurged(id: string): Refusal {
  return new Refusal('purged', `The content of ${id} has been purged, by retention.payload or to make room.`);
}

/** What a spot holds, as a batch of its own. Refuses if that is no longer kept. */
export async function headOfSpot(desk: Desk, spot: Spot): Promise<BatchHead> {
  const { record, place } = spot;
  const head: BatchHead = { sealedMs: record.head.openedMs, reason: 'none', ...record.head };
  const ranges = await allRanges(desk.payloads, head);
  let before = 0;
  const needed = ranges.filter(
    ([, , count]) => place === undefined || ((before += count) > place && before - count <= place),
  );
  await requireBlobs(
    desk,
    idOfSpot(spot),
    needed.map(([blob]) => blob),
  );
  const [row] = place === undefined ? [] : await readTable(desk.payloads, ranges, place, 1);
  if (!row) return head;
  const { blob, offset, bytes, records } = row;
  return {
    ...head,
    id: idOfSpot(spot),
    count: 1,
    bytes,
    records,
    pages: 0,
    ranges: [[blob, row.row, 1, offset, bytes]],
  };
}
