// An item has no record of its own. Where it is follows from its id, its bulk's trace and the batches named there.

import { allRanges, bulkOfBlob, type BulkTrace, type Range } from '#batching';
import { isAcknowledgementId, isItemId, parseId } from '#core';
import type { IntakeView } from '../splitting/intakes';
import type { Origin } from '../splitting/origins';
import type { BatchLocation, BatchRecord } from './batches';
import type { Deaths } from './dead-letters';
import type { Page } from './route-admin';
import { acknowledgementsOf } from './sent-acknowledgements';
import type { BulkRecord, TraceReader } from './trace-reader';

/** One reading of a message or dead item: the first, or a retry. Without `view`, its history is purged. */
export interface Reading {
  view?: IntakeView;
  place: number;
}

/** An item in a bulk. */
export interface ItemInBulk {
  bulk: BulkRecord;
  ordinal: number;
}

/** An item's way to one destination. */
export interface ItemDelivery {
  destination: string;
  /** The batch that it joined, and then each that took the place of the one before. */
  locations: Required<BatchLocation>[];
  /** The destination had it already; it was cancelled before its batch was sealed; or what would tell more is purged. */
  end?: 'repeat' | 'left' | 'purged';
}

/** Oldest first. A message has its first reading and its retries, and an item only its retries. */
export function readingsOf(traces: TraceReader, id: string, { mends }: Deaths): Promise<Reading[]> {
  const parsed = parseId(id);
  const first = parsed?.kind === 'message' ? [{ intake: parsed.stamp, message: parsed.place }] : [];
  const all = [...first, ...mends].flatMap(({ intake, message = 0 }) => (intake ? { intake, message } : []));
  return Promise.all(
    all.map(async ({ intake, message }) => ({ view: await traces.intakes.get(intake), place: message })),
  );
}

/** Item `n` of a reading. `unread` if that has not got so far, and nothing if it had no such item. */
async function passageOf(
  traces: TraceReader,
  { view, place }: Reading,
  n: number,
): Promise<ItemInBulk | 'unread' | 'purged' | undefined> {
  if (!view) return 'purged';
  if (place >= view.intake.count) return undefined;
  const [id] = await traces.bulksFrom(view, { message: place, n: n - 1 });
  const bulk = id && (await traces.bulks.get(id));
  if (id && !bulk) return 'purged';
  const first = bulk ? bulk.messages.indexOf(place) : -1;
  if (bulk && first >= 0) {
    const ordinal = first + n - (bulk.ns[first] as number);
    if (bulk.messages[ordinal] === place) return { bulk, ordinal };
  }
  return view.intake.position.message > place ? undefined : 'unread';
}

async function acknowledgementIn(traces: TraceReader, reading: Reading, n: number): ReturnType<typeof passageOf> {
  return reading.view ? (await acknowledgementsOf(traces, reading)).find(({ number }) => number === n) : 'purged';
}

/** Every passage of an item, oldest first: from the readings of what it was split from, then from its own retries. */
export async function passagesOf(traces: TraceReader, id: string, own: Deaths) {
  const isAcknowledgement = isAcknowledgementId(id);
  const [, source = '', n] = (isAcknowledgement ? /^(.*)\.0-(\d+)$/ : /^(.*)[.-](\d+)$/).exec(id) ?? [];
  const find = isAcknowledgement ? acknowledgementIn : passageOf;
  const [readings, retries] = await Promise.all([
    traces.deaths.get(source).then((deaths) => readingsOf(traces, source, deaths)),
    readingsOf(traces, id, own),
  ]);
  // The first item of a dead item's retry keeps that item's id, so no id ends in -1.
  const born = isItemId(source) && n === '1' ? [] : readings;
  const [first, again] = await Promise.all([
    Promise.all(born.map((reading) => find(traces, reading, Number(n)))),
    Promise.all(retries.map((reading) => passageOf(traces, reading, 1))),
  ]);
  return { first, again };
}

/** By ordinal, an item's rows: each with its destination, and the batch and place that it was given. */
type RowPlaces = Map<number, { destination: string; row: number; batch?: string; place: number }[]>;
const seatsByTrace = new WeakMap<BulkTrace, RowPlaces>();

function seatsOf(trace: BulkTrace): RowPlaces {
  let seats = seatsByTrace.get(trace);
  if (seats) return seats;
  seatsByTrace.set(trace, (seats = new Map() as RowPlaces));
  const placed: (BulkTrace['placements'][number] | undefined)[] = new Array<undefined>(trace.ordinals.length);
  for (const placement of trace.placements) placed.fill(placement, placement[0], placement[0] + placement[1]);
  for (const [destination, first, count] of trace.rows) {
    for (let row = first; row < first + count; row++) {
      const [start = row, , batch, place = 0] = placed[row] ?? [];
      const ordinal = trace.ordinals[row] as number;
      seats.set(ordinal, [...(seats.get(ordinal) ?? []), { destination, row, batch, place: place + row - start }]);
    }
  }
  return seats;
}

function placeAmong(ranges: Range[], bulk: string, row: number): number | undefined {
  let before = 0;
  for (const [blob, first, count] of ranges) {
    if (row >= first && row < first + count && bulkOfBlob(blob) === bulk) return before + row - first;
    before += count;
  }
  return undefined;
}

/** Follows an item through the halves or parts that replaced its batch. */
async function follow(
  traces: TraceReader,
  record: BatchRecord,
  place: number,
): Promise<Omit<ItemDelivery, 'destination'>> {
  const locations = [{ record, place }];
  while (record.stored?.children && place >= record.stored.done) {
    const children = await Promise.all(record.stored.children.map((id) => traces.batches.get(id)));
    const firstOf = (child?: BatchRecord) => (child?.stored && child.head.parent?.first) ?? Infinity;
    const child = children.find((part) => part && firstOf(part) <= place && place < firstOf(part) + part.head.count);
    if (!child) return { locations, end: 'purged' };
    [record, place] = [child, place - firstOf(child)];
    locations.push({ record, place });
  }
  return { locations };
}

export function deliveriesOf(traces: TraceReader, { bulk, ordinal }: ItemInBulk): Promise<ItemDelivery[]> {
  const seats = (bulk.trace && seatsOf(bulk.trace).get(ordinal)) ?? [];
  return Promise.all(
    seats.map(async ({ destination, row, batch, place: given }): Promise<ItemDelivery> => {
      if (bulk.trace?.repeatedRows?.includes(row)) return { destination, locations: [], end: 'repeat' };
      const record = batch && (await traces.batches.get(batch));
      if (!record) return { destination, locations: [], end: batch ? 'purged' : 'left' };
      // Requests that are cancelled out of an open batch move the others up.
      const place = record.head.members ? placeAmong(record.head.ranges, bulk.id, row) : given;
      if (place === undefined) return { destination, locations: [], end: 'left' };
      return { destination, ...(await follow(traces, record, place)) };
    }),
  );
}

/** A batch by its id, or an item of a run by the id that it is delivered under. The last spot is where it is now. */
export async function findBatch(traces: TraceReader, id: string): Promise<BatchLocation[]> {
  const record = await traces.batches.get(id);
  if (record) return [{ record }];
  const [, runId, place] = /^(.*-\d+)i(0|[1-9]\d*)$/.exec(id) ?? [];
  const run = runId && parseId(runId)?.kind === 'batch' ? await traces.batches.get(runId) : undefined;
  if (!run?.stored || !run.head.each || Number(place) >= run.head.count) throw await traces.admin.missing(id);
  const { locations, end } = await follow(traces, run, Number(place));
  if (end) throw await traces.admin.missing(id);
  return locations;
}

/** Up to `most` items of some readings, after number `after`. Purged bulks are passed over. */
export async function itemsOf(
  traces: TraceReader,
  readings: Reading[],
  after: number,
  most: number,
): Promise<Page<ItemInBulk>> {
  const entries: ItemInBulk[] = [];
  for (const { view, place } of readings) {
    for (const id of view ? await traces.bulksFrom(view, { message: place, n: after }) : []) {
      const bulk = await traces.bulks.get(id);
      for (let ordinal = bulk?.messages.indexOf(place) ?? -1; bulk?.messages[ordinal] === place; ordinal++) {
        const n = bulk.ns[ordinal] as number;
        if (n <= after) continue;
        if (entries.length === most) return { entries, next: String(n - 1) };
        entries.push({ bulk, ordinal });
      }
    }
  }
  return { entries };
}

/**
 * Up to `most` of a batch's items from `first` on, without those whose bulk is purged. `end` is where it stopped, which
 * is sooner if they lie scattered over many large bulks.
 */
export async function membersOf(traces: TraceReader, { head }: BatchRecord, first: number, most: number) {
  const stretches: { id: string; row: number; count: number }[] = [];
  let before = 0;
  for (const [blob, row, count] of await allRanges(traces.admin.payloads, { sealedMs: 0, reason: 'none', ...head })) {
    const [from, to] = [Math.max(0, first - before), Math.min(count, first + most - before)];
    if (from < to) stretches.push({ id: bulkOfBlob(blob), row: row + from, count: to - from });
    before += count;
  }
  const members: (Origin & { bulk: string })[] = [];
  const ids = stretches.map(({ id }) => id);
  let end = first;
  for await (const [at, bulk] of traces.unpack(ids)) {
    const { row, count } = stretches[at] as (typeof stretches)[number];
    if (bulk)
      for (const ordinal of bulk.contents.ordinals.slice(row, row + count))
        members.push({ ...traces.origin(bulk, ordinal), bulk: bulk.id });
    end += count;
  }
  return { members, end };
}
