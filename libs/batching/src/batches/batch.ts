import { addDecimals } from '#core';
import type { Tally } from '#formats';
import type { Range } from './ranges';

/**
 * Why a batch closed: the name of a rule, or `flush`; `overflow` before a count or total would outgrow its field;
 * `envelope` before an item that needs another envelope or URL; `settings` before one rendered under other settings.
 * Items that are delivered one by one have `none`, and a batch made from another has `isolate` or `replay`.
 */
export type Reason =
  | 'count'
  | 'bytes'
  | 'window'
  | 'idle'
  | 'schedule'
  | 'message'
  | 'until'
  | 'expect'
  | 'flush'
  | 'overflow'
  | 'envelope'
  | 'settings'
  | 'none'
  | 'isolate'
  | 'replay';

/** An item whose caller waits. It has all that is needed to take it out of an open batch again. */
export type RequestItem = [request: string, n: number, bytes: number, records: number, totals: Tally['totals'] | null];

interface Contents extends Tally {
  id: string;
  destination: string;
  layout: string;
  key: string;
  envelope?: string;
  params?: string;
  bytes: number;
  openedMs: number;
  /** Its ranges are those of its `pages`, which are stored apart so that an append costs the same at any size, then these. */
  ranges: Range[];
  pages: number;
  /** One for each item, on a reply destination. Such a batch has no pages. */
  members?: RequestItem[];
}

export interface OpenBatch extends Contents {
  slot: string;
  ordered: boolean;
  message?: string;
  /** Only `until` or `expect` completes it. */
  whole: boolean;
  expect?: number;
  /** Its `count` rule, for showing how full it is. */
  limit?: number;
  deadline?: { atMs: number; reason: Reason };
}

/** What never changes about a sealed batch. */
export interface BatchHead extends Contents {
  sealedMs: number;
  reason: Reason;
  /** It is a run of items that are delivered one by one. */
  each?: true;
  /** The batch that it was made from, and the place there of its first item. */
  parent?: { id: string; first: number };
  /** For part of a run: the run as it was sealed, and the place there of this part's first item. */
  run?: { id: string; first: number };
}

export interface SealedBatch {
  head: BatchHead;
  /** It goes after the earlier batches of its key. */
  ordered: boolean;
  /** Why it is held from the start. */
  incomplete?: string;
}

export function headOf(batch: OpenBatch, sealedMs: number, reason: Reason): BatchHead {
  return {
    id: batch.id,
    destination: batch.destination,
    layout: batch.layout,
    key: batch.key,
    envelope: batch.envelope,
    params: batch.params,
    count: batch.count,
    bytes: batch.bytes,
    records: batch.records,
    totals: batch.totals,
    openedMs: batch.openedMs,
    ranges: batch.ranges,
    pages: batch.pages,
    members: batch.members,
    sealedMs,
    reason,
    each: reason === 'none' || undefined,
  };
}

/** The id under which an item of a run is delivered. It stays the same when the run is cut in parts. */
export function deliveryId({ id, count, run }: BatchHead, place: number): string {
  if (run) return `${run.id}i${run.first + place}`;
  return count === 1 ? id : `${id}i${place}`;
}

/** Counts one more item. `totals` are the batch's, with that item. */
export function grow(batch: OpenBatch, bytes: number, records: number, totals: OpenBatch['totals']): void {
  batch.count++;
  batch.bytes += bytes;
  batch.records += records;
  batch.totals = totals;
}

export function addTotals(sums: Tally['totals'], more: Tally['totals'] | null | undefined): Tally['totals'] {
  if (!more) return sums;
  const added = { ...sums };
  for (const name in more) added[name] = addDecimals(sums[name] ?? '0', more[name] as string);
  return added;
}

export function zeroTotals(names: readonly string[]): Tally['totals'] {
  return Object.fromEntries(names.map((name) => [name, '0']));
}
