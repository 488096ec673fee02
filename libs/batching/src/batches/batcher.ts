import { batchId, messageId } from '#core';
import { fitsAfterCancellations, withdraw, type Cancellation } from '../bulks/cancellation';
import { expandSpans, messageTag, slotOfSlice, type Manifest, type Slice } from '../bulks/manifest';
import { writerOf, type Layout } from '../layout';
import {
  addTotals,
  grow,
  headOf,
  zeroTotals,
  type RequestItem,
  type OpenBatch,
  type Reason,
  type SealedBatch,
} from './batch';
import { deadlineOf } from './deadline';
import { appendRange, type Range } from './ranges';

const PAGE_RANGES = 32;
const UNORDERED_RUN_ITEMS = 100;

/** The time and circumstances for which a plan is made. */
export interface PlanContext {
  route: string;
  /** Unique to the plan. New batches are named after it. */
  stamp: string;
  nowMs: number;
  /** Batches that were open at this time are to be sealed. */
  flushMs?: number;
  /** The batches in these slots are to be sealed too. */
  flushSlots?: ReadonlySet<string>;
  /** How many more batches the reply destination could send now. At 0, its batches stay open past their deadline. */
  room?: number;
  /** Requests that must not be sealed. */
  cancelled?: ReadonlySet<string>;
}

/** Rows of a bulk that went to a batch, from its item number `place` on. */
export type Placement = [row: number, count: number, batch: string, place: number];

/**
 * The batching rules. Given the open batches that a bulk or the clock may touch, it works out what becomes of them. It
 * does no I/O and reads no clock, so the store can apply its plan in one step and route tests can run it in virtual time.
 */
export class Batcher {
  /** By slot. It starts as what was given, and ends as what stays open. */
  readonly open = new Map<string, OpenBatch>();
  readonly sealed: SealedBatch[] = [];
  /** Batches that lost every item to cancellation. */
  readonly voided: OpenBatch[] = [];
  readonly pages: { id: string; ranges: Range[] }[] = [];
  readonly placements: Placement[] = [];
  readonly cancelled: Cancellation[] = [];
  private readonly ofMessage = new Map<string, Set<string>>();
  private made = 0;
  private room: number;

  constructor(
    private readonly planContext: PlanContext,
    open: OpenBatch[],
  ) {
    this.room = planContext.room ?? Infinity;
    for (const batch of open.toSorted(byAge)) {
      this.keepOpen(batch);
      this.dropCancelled(batch);
      if (batch.count > 0) this.closeIfDue(batch);
    }
  }

  /** Adds a bulk's rows, but for the `skipped` ones. */
  assign(manifest: Manifest, skipped: ReadonlySet<number> = new Set()): void {
    const { intake, from, to } = manifest;
    const items = manifest.layouts.some((layout) => layout.reply) ? expandSpans(manifest.spans) : undefined;
    let message = from.message;
    for (const slice of manifest.slices) {
      if (slice.message !== undefined && slice.message !== message) {
        this.endMessage(messageTag(intake, message));
        message = slice.message;
      }
      this.assignSlice(manifest, slice, skipped, items);
    }
    if (message < to.message) this.endMessage(messageTag(intake, message));
  }

  private keepOpen(batch: OpenBatch): void {
    this.open.set(batch.slot, batch);
    if (batch.message)
      this.ofMessage.set(batch.message, (this.ofMessage.get(batch.message) ?? new Set<string>()).add(batch.slot));
  }

  private dropCancelled(batch: OpenBatch): void {
    if (this.planContext.cancelled) this.cancelled.push(...withdraw(batch, this.planContext.cancelled));
    if (batch.count > 0) return;
    this.open.delete(batch.slot);
    this.voided.push(batch);
  }

  private closeIfDue(batch: OpenBatch): void {
    const { nowMs, flushMs = -Infinity } = this.planContext;
    const due = batch.deadline && batch.deadline.atMs <= nowMs ? batch.deadline.reason : undefined;
    if (due && !(batch.members && this.room <= 0)) this.seal(batch, due);
    else if (batch.openedMs <= flushMs || this.planContext.flushSlots?.has(batch.slot)) this.seal(batch, 'flush');
  }

  private endMessage(tag: string): void {
    for (const slot of this.ofMessage.get(tag) ?? []) {
      const batch = this.open.get(slot);
      if (batch) this.seal(batch, 'message');
    }
  }

  private assignSlice(
    manifest: Manifest,
    slice: Slice,
    skipped: ReadonlySet<number>,
    items: ReturnType<typeof expandSpans> | undefined,
  ): void {
    const layout = manifest.layouts[slice.layout] as Layout;
    const writer = writerOf(layout);
    const rules = layout.batch;
    const slot = slotOfSlice(manifest, slice);
    const blob = manifest.blob as string;
    const limit = rules ? (rules.count ?? Infinity) : runLength(manifest, slice.layout);
    const end = slice.row + slice.count;

    let batch = this.open.get(slot);
    // A duplicate or a cancelled item neither closes a batch nor keeps it open.
    let untouched = true;

    for (let row = slice.row, next = slice.offset; row < end; row++) {
      const bytes = manifest.sizes[row] as number;
      const offset = next;
      next += bytes;
      if (skipped.size > 0 && skipped.has(row)) continue;
      const records = manifest.records?.[row] ?? 1;
      const share = manifest.totals?.[row] ?? null;

      let member: RequestItem | undefined;
      if (layout.reply && items) {
        const ordinal = manifest.ordinals[row] as number;
        const request = messageId(manifest.route, manifest.intake, items.messages[ordinal] as number);
        member = [request, items.ns[ordinal] as number, bytes, records, share];
        if (this.planContext.cancelled?.has(request)) {
          this.cancelled.push({ destination: layout.destination, request, row: { blob, row, offset, bytes } });
          continue;
        }
      }

      if (untouched) {
        untouched = false;
        if (batch && batch.layout !== layout.id) batch = this.seal(batch, 'settings');
        if (batch && (batch.envelope !== slice.envelope || batch.params !== slice.params))
          batch = this.seal(batch, 'envelope');
      }

      let totals = batch && addTotals(batch.totals, share);
      if (batch && totals && rules) {
        const count = batch.count + 1;
        if (rules.bytes && batch.bytes + bytes + writer.overheadBytes(count, slice.envelope) > rules.bytes) {
          batch = this.seal(batch, 'bytes');
        } else if (writer.fits?.({ count, records: batch.records + records, totals }) === false) {
          batch = this.seal(batch, 'overflow');
        } else if (member && share && !fitsAfterCancellations(writer, batch, member)) {
          batch = this.seal(batch, 'overflow');
        }
      }
      if (!batch || !totals) {
        batch = this.begin(manifest, slice, slot);
        totals = addTotals(batch.totals, share);
      }

      this.place(batch, [blob, row, 1, offset, bytes], member);
      grow(batch, bytes, records, totals);
      batch.expect ??= slice.expect;
      if (slice.expect !== batch.expect) batch.expect = Math.max(slice.expect ?? 0, batch.expect ?? 0);
      if (slice.last && row === end - 1) batch = this.seal(batch, 'until');
      else if (batch.count >= (batch.expect ?? Infinity)) batch = this.seal(batch, 'expect');
      else if (batch.count >= limit) batch = this.seal(batch, rules ? 'count' : 'none');
    }

    if (!batch || untouched) return;
    if (rules) batch.deadline = deadlineOf(rules, batch.openedMs, this.planContext.nowMs);
    else this.seal(batch, 'none');
  }

  private begin(manifest: Manifest, slice: Slice, slot: string): OpenBatch {
    const layout = manifest.layouts[slice.layout] as Layout;
    const { key, envelope, params } = slice;
    const batch: OpenBatch = {
      id: batchId(this.planContext.route, this.planContext.stamp, this.made++),
      destination: layout.destination,
      layout: layout.id,
      key,
      envelope,
      params,
      count: 0,
      bytes: 0,
      records: 0,
      totals: zeroTotals(layout.context.totals),
      openedMs: this.planContext.nowMs,
      ranges: [],
      pages: 0,
      members: layout.reply ? [] : undefined,
      ordered: layout.ordered,
      slot,
      message: slice.message === undefined ? undefined : messageTag(manifest.intake, slice.message),
      whole: layout.batch?.whole ?? false,
      limit: layout.batch?.count,
    };
    this.keepOpen(batch);
    return batch;
  }

  private place(batch: OpenBatch, range: Range, member: RequestItem | undefined): void {
    const last = this.placements.at(-1);
    if (last?.[2] === batch.id && last[0] + last[1] === range[1]) last[1]++;
    else this.placements.push([range[1], 1, batch.id, batch.count]);

    appendRange(batch.ranges, range);
    if (member) batch.members?.push(member);
    else if (batch.ranges.length > PAGE_RANGES) {
      this.pages.push({ id: batch.id, ranges: batch.ranges.splice(0, PAGE_RANGES) });
      batch.pages++;
    }
  }

  /** Returns undefined, so that callers can clear their open batch by assigning the result. */
  private seal(batch: OpenBatch, reason: Reason): undefined {
    const { slot, whole, expect, ordered } = batch;
    this.open.delete(slot);
    if (batch.members) this.room--;
    const short = expect === undefined ? 'without the item that ends it' : `with ${batch.count} of its ${expect} items`;
    this.sealed.push({
      head: headOf(batch, this.planContext.nowMs, reason),
      ordered,
      incomplete:
        whole && reason !== 'until' && reason !== 'expect'
          ? `the set is incomplete: ${reason} closed it ${short}`
          : undefined,
    });
  }
}

/** The batches that one plan opens have the same time, and ids that end in their number. */
function byAge(a: OpenBatch, b: OpenBatch): number {
  return a.openedMs - b.openedMs || a.id.length - b.id.length || (a.id < b.id ? -1 : 1);
}

/** A run is sent one item after the other. Each request is a run of its own, so that it can be cancelled. */
function runLength({ layouts, sizes }: Manifest, place: number): number {
  const { reply, ordered, lanes, overlaps } = layouts[place] as Layout;
  if (reply) return 1;
  if (ordered) return Infinity;
  const rows = sizes.length / layouts.length;
  if (overlaps && rows >= UNORDERED_RUN_ITEMS) return UNORDERED_RUN_ITEMS;
  return Math.min(UNORDERED_RUN_ITEMS, Math.ceil(rows / lanes));
}
