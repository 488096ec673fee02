import { setTimeout as sleep } from 'node:timers/promises';
import { allRanges, deliveryId, readTable, slotOf, type BatchHead, type OpenBatch } from '#batching';
import { isGroupId, type StoredGroup } from '../assigning/groups';
import { decodeOpenBatch } from '../assigning/open-batches';
import { Cache } from '../cache';
import type { StoredBatch } from '../delivering/delivering';
import { deliveryQueue } from '../jobs/queues';
import { readMembers, type SealedRecord } from './group-members';
import { Refusal, type Page, type Paging, type RouteAdmin } from './route-admin';
import * as scripts from './scripts';

const RECORDS_AT_ONCE = 50;
const MOST_PICKED_FROM = 2000;

export type { SealedRecord };

export type BatchRecord = SealedRecord | { head: OpenBatch; stored?: undefined };

/** A batch, or with `place` one of its items. */
export interface BatchLocation {
  record: BatchRecord;
  place?: number;
}

function recordOf(text: string): BatchRecord {
  const parsed = JSON.parse(text) as StoredBatch | unknown[];
  if (!('head' in parsed)) return { head: decodeOpenBatch(text) };
  return { head: JSON.parse(parsed.head) as BatchHead, stored: parsed, blockedIn: parsed.blocked && parsed.chain };
}

/** Each id gives one record, or all those of its group. */
export async function readRecords({ routeKeys }: RouteAdmin, ids: string[]): Promise<(BatchRecord | undefined)[][]> {
  const [{ groups }, texts] = await routeKeys.runForAttachments(scripts.readBatches, {
    ids,
  });
  const members = new Map<string, Promise<(SealedRecord | undefined)[]>>();
  return Promise.all(
    ids.map((id, at) => {
      const [text, group = isGroupId(id) ? id : undefined] = [texts[at], groups[id]];
      if (group === undefined) return Promise.resolve([text ? recordOf(text) : undefined]);
      if (text) members.set(group, readMembers(routeKeys, group, JSON.parse(text) as StoredGroup));
      return members.get(group) ?? Promise.resolve([]);
    }),
  );
}

/** Names the batch that is first in its key's order, for each that waits behind another record. */
async function withBatchesAhead<Records extends (BatchRecord | undefined)[]>(
  admin: RouteAdmin,
  records: Records,
): Promise<Records> {
  const blocked = records.flatMap((record) => (record?.stored && record.blockedIn ? record : []));
  const firsts = new Cache(Infinity, async (chain: string) => {
    const id = await admin.routeKeys.command<string | null>('hget', 'firsts', [chain]);
    if (!id || !isGroupId(id)) return id ?? undefined;
    const [members = []] = await readRecords(admin, [id]);
    const waiting = members.flatMap((member) => (member?.stored?.state === 'pending' ? member.head : []));
    return waiting.find(({ destination, key }) => slotOf(destination, key) === chain)?.id;
  });
  await Promise.all(
    blocked.map(async (record) => {
      const first = await firsts.get(record.blockedIn as string);
      if (first !== record.head.id) record.behind = first;
    }),
  );
  return records;
}

/** `ids` must be well-formed batch ids. That of a group, which its job has, stands for the first batch that is still in it. */
export async function readBatches(admin: RouteAdmin, ids: string[]): Promise<(BatchRecord | undefined)[]> {
  const found = await readRecords(admin, ids);
  const pick = (id: string, at: number) =>
    found[at]?.find((record) => record && (isGroupId(id) || record.head.id === id));
  return withBatchesAhead(admin, ids.map(pick));
}

/** The places among `members` of a destination's own: its slots if they are open, and else the ids of its jobs. */
async function placesOf(admin: RouteAdmin, state: string, members: string[], destination?: string): Promise<number[]> {
  const places = [...members.keys()];
  if (destination === undefined || members.length === 0) return places;
  if (state === 'open') {
    const texts = await admin.routeKeys.command<(string | null)[]>('hmget', 'open', members);
    return places.filter((at) => texts[at] && recordOf(texts[at]).head.destination === destination);
  }
  const scores = await admin.routeKeys.command<(string | null)[]>(
    'zmscore',
    `jobs:${deliveryQueue(destination)}`,
    members,
  );
  return places.filter((at) => scores[at] !== null);
}

/** Oldest first. Those of one `destination` are picked from among all, so a page of them may be short. */
export async function listBatches(
  admin: RouteAdmin,
  state: 'open' | 'pending' | 'held',
  { next, limit, destination }: Paging & { destination?: string },
): Promise<Page<BatchRecord>> {
  // A page that ends within a group says which, and how far it has got there.
  const [from, group, passed] = next?.split('~') ?? [];
  const paging = { next: from, limit: destination === undefined ? limit : MOST_PICKED_FROM };
  const page = await admin.page(state === 'open' ? 'opened' : state, paging);
  const members = page.entries.map(([member]) => member);
  const places = await placesOf(admin, state, members, destination);
  const ids = places.map((at) => members[at] as string);
  if (ids.length === 0) return { entries: [], next: page.next };
  if (state === 'open') {
    const texts = await admin.routeKeys.command<(string | null)[]>('hmget', 'open', ids.slice(0, limit));
    const further = places[limit];
    const entries = texts.flatMap((text) => (text ? recordOf(text) : []));
    return { entries, next: further === undefined ? page.next : page.cursorAt(further) };
  }

  const entries: BatchRecord[] = [];
  for (let first = 0; first < ids.length; first += RECORDS_AT_ONCE) {
    for (const [step, records] of (await readRecords(admin, ids.slice(first, first + RECORDS_AT_ONCE))).entries()) {
      const id = ids[first + step];
      for (const [at, record] of records.entries()) {
        if (record?.stored?.state !== state || (id === group && at < Number(passed))) continue;
        if (entries.length < limit) entries.push(record);
        else
          return {
            entries: await withBatchesAhead(admin, entries),
            next: `${page.cursorAt(places[first + step] as number)}~${id}~${at}`,
          };
      }
    }
  }
  return { entries: await withBatchesAhead(admin, entries), next: page.next };
}

/** How many batches have been held since `asOf` or earlier. No other can come to be among them. */
export async function countHeld(admin: RouteAdmin): Promise<{ total: number; asOf: number }> {
  const { now: asOf } = await admin.gauge();
  // Until that millisecond has passed, another batch could be held in it.
  await sleep(2);
  return { total: await admin.routeKeys.command<number>('zcount', 'held', ['-inf', asOf]), asOf };
}

/** The id by which a receiver knows it. */
export function idOfSpot({ record, place }: BatchLocation): string {
  return record.stored && record.head.each && place !== undefined ? deliveryId(record.head, place) : record.head.id;
}

/** Checking is needed before any read, as a payload that has been purged reads as a failure of the spill. */
export async function requireBlobs(admin: RouteAdmin, id: string, blobs: string[]): Promise<void> {
  const keys = [...new Set(blobs)].map((blob) => `blob:${blob}`);
  if (keys.length > 0 && (await admin.onKeys<number>('exists', keys)) < keys.length) throw contentPurged(id);
}

export function contentPurged(id: string): Refusal {
  return new Refusal('purged', `The content of ${id} has been purged, by retention.payload or to make room.`);
}

/** An open batch is given as if it had been sealed at once. */
export function headOfRecord({ head }: BatchRecord): BatchHead {
  return { sealedMs: head.openedMs, reason: 'none', ...head };
}

/** What a spot holds, as a batch of its own. Refuses if that is no longer kept. */
export async function headAt(admin: RouteAdmin, location: BatchLocation): Promise<BatchHead> {
  const { record, place } = location;
  const head = headOfRecord(record);
  const ranges = await allRanges(admin.payloads, head);
  let before = 0;
  const needed = ranges.filter(
    ([, , count]) => place === undefined || ((before += count) > place && before - count <= place),
  );
  await requireBlobs(
    admin,
    idOfSpot(location),
    needed.map(([blob]) => blob),
  );
  const [row] = place === undefined ? [] : await readTable(admin.payloads, ranges, place, 1);
  if (!row) return head;
  const { blob, offset, bytes, records } = row;
  return {
    ...head,
    id: idOfSpot(location),
    count: 1,
    bytes,
    records,
    pages: 0,
    ranges: [[blob, row.row, 1, offset, bytes]],
  };
}
