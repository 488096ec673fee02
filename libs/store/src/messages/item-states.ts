import { DeadPlaces } from '#batching';
import type { BatchRecord } from '../operating/batches';
import { deliveriesOf } from '../operating/item-history';
import type { BulkRecord, TraceReader } from '../operating/trace-reader';

// Bits, of which an item has those of all its rows.
export const [DELIVERED, PENDING, HELD, DISCARDED, CANCELLED, DIED] = [1, 2, 4, 8, 16, 32] as const;

/** What has become of the row at each place of a batch. A row whose batch is purged has been delivered, or has died. */
function statesIn(record: BatchRecord | undefined): (place: number) => number {
  if (!record?.stored) return () => (record ? PENDING : DELIVERED);
  const { state, done, deadPlaces } = record.stored;
  if (state === 'cancelled') return () => CANCELLED;
  const dead = new Set(deadPlaces ? new DeadPlaces(deadPlaces) : []);
  const rest = state === 'held' ? HELD : state === 'discarded' ? DISCARDED : state === 'pending' ? PENDING : DELIVERED;
  return (place) => (place >= done ? rest : dead.has(place) ? DIED : DELIVERED);
}

/** The bits of the items of an assigned bulk, by ordinal. Only those of the `wanted` messages are sure to be right. */
export async function statesOfItems(
  traces: TraceReader,
  bulk: BulkRecord,
  wanted: (place: number) => boolean,
): Promise<Uint8Array> {
  const { ordinals = [], placements = [], dead = [], duplicates = [], repeatedRows = [] } = bulk.trace ?? {};
  const states = new Uint8Array(bulk.ns.length);
  const add = (ordinal: number, bit: number) => ((states[ordinal] as number) |= bit);
  const placed = new Uint8Array(ordinals.length);
  /** Those that are no longer where they were put. */
  const moved = new Set<number>();

  const reads = placements.map(async ([first, count, batch, place]) => {
    placed.fill(1, first, first + count);
    const own = ordinals.slice(first, first + count);
    const isWanted = (ordinal: number) => wanted(bulk.messages[ordinal] as number);
    if (!own.some(isWanted)) return;
    const record = await traces.batches.get(batch);
    if (record?.stored?.children || record?.head.members) return own.filter(isWanted).forEach((one) => moved.add(one));
    const stateAt = statesIn(record);
    own.forEach((ordinal, step) => add(ordinal, stateAt(place + step)));
  });
  await Promise.all(reads);
  await Promise.all(
    [...moved].map(async (ordinal) => {
      for (const { locations, end } of await deliveriesOf(traces, { bulk, ordinal })) {
        const { record, place = 0 } = (!end && locations.at(-1)) || {};
        add(ordinal, end === 'left' ? CANCELLED : statesIn(record)(place));
      }
    }),
  );

  for (const row of repeatedRows) placed[row] = 1;
  placed.forEach((isPlaced, row) => isPlaced || add(ordinals[row] as number, CANCELLED));
  for (const ordinal of duplicates) states[ordinal] = 0;
  for (const ordinal of dead) add(ordinal, DIED);
  return states;
}
