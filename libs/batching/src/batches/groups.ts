import { KiB, MiB } from '#core';
import type { SealedBatch } from './batch';

const GROUP_BATCHES = 100;
const GROUP_CALLS = 1000;
const GROUP_BYTES = MiB;
const SMALL_BATCH_BYTES = 64 * KiB;
const SHORT_RUN_ITEMS = 100;

/** A run takes a call for each item. */
export function callsOf({ head }: SealedBatch): number {
  return head.each ? head.count : 1;
}

/** Other batches need their own record from the start: for a hold, a caller, a control number, or their size. */
function isSmall(batch: SealedBatch): boolean {
  const { bytes, pages, members, envelope } = batch.head;
  const isPlain = !batch.incomplete && !members && envelope === undefined && pages === 0;
  return isPlain && bytes <= SMALL_BATCH_BYTES && callsOf(batch) <= SHORT_RUN_ITEMS;
}

/** Batches that are to share a group, with what they add up to. */
class GroupBuilder {
  readonly batches: SealedBatch[] = [];
  calls = 0;
  bytes = 0;
  sequences = 0;

  fits(batches: number, calls: number, bytes: number): boolean {
    return (
      this.batches.length + batches <= GROUP_BATCHES &&
      this.calls + calls <= GROUP_CALLS &&
      this.bytes + bytes <= GROUP_BYTES
    );
  }

  add(batch: SealedBatch): void {
    this.batches.push(batch);
    this.calls += callsOf(batch);
    this.bytes += batch.head.bytes;
  }
}

/** Cuts the batches of one key into groups. */
function cut(sequence: SealedBatch[]): GroupBuilder[] {
  const builders: GroupBuilder[] = [];
  let isOpen = false;
  for (const batch of sequence) {
    const last = builders.at(-1);
    const joins = isOpen && isSmall(batch) && last?.batches[0]?.head.layout === batch.head.layout;
    if (!joins || !last.fits(1, callsOf(batch), batch.head.bytes)) builders.push(new GroupBuilder());
    builders.at(-1)?.add(batch);
    isOpen = isSmall(batch);
  }
  return builders;
}

function groupOneDestination(sequences: SealedBatch[][], freeSlots: number): SealedBatch[][] {
  const groups: SealedBatch[][] = [];
  const sequencesPerGroup = Math.floor(sequences.length / Math.max(1, freeSlots));
  let shared: GroupBuilder | undefined;
  for (const builders of sequences.map(cut)) {
    const own = builders[0] as GroupBuilder;
    const first = own.batches[0] as SealedBatch;
    if (builders.length > 1 || !isSmall(first)) {
      for (const { batches } of builders) groups.push(batches);
      continue;
    }
    const joins =
      shared && shared.sequences < sequencesPerGroup && shared.batches[0]?.head.layout === first.head.layout;
    if (shared && joins && shared.fits(own.batches.length, own.calls, own.bytes))
      for (const batch of own.batches) shared.add(batch);
    else groups.push((shared = own).batches);
    shared.sequences++;
  }
  return groups;
}

/**
 * Puts small batches that are sealed together into groups, each of which one worker sends in turn. Those of a key stay in
 * order, within a group and from one group to the next. Different keys share a group only so far that there is still a
 * group for each of the destination's `freeSlots`.
 */
export function groupBatches(sealed: SealedBatch[], freeSlots: (destination: string) => number): SealedBatch[][] {
  /** By destination, the batches that have to go one after the other. */
  const sequences = new Map<string, Map<string | SealedBatch, SealedBatch[]>>();
  for (const batch of sealed) {
    const { destination, key } = batch.head;
    let own = sequences.get(destination);
    if (!own) sequences.set(destination, (own = new Map<string | SealedBatch, SealedBatch[]>()));
    const name = batch.ordered ? key : batch;
    if (!own.get(name)?.push(batch)) own.set(name, [batch]);
  }
  return [...sequences].flatMap(([name, own]) => groupOneDestination([...own.values()], freeSlots(name)));
}
