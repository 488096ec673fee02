import { DeadPlaces } from '#batching';
import { contentPurged, type SealedRecord, type Spot } from './batches';
import { readDeathsOfEach, type Deaths } from './dead-letters';
import type { Desk } from './desk';
import { Ledger } from './ledger';
import { membersOf } from './whereabouts';

const ITEMS_AT_ONCE = 4000;

/** Whether an item has been a dead letter for a batch's destination at any time since that was sealed. */
function hasDiedSince({ mends, letter }: Deaths, { head }: SealedRecord): boolean {
  const letters = [letter, ...mends.flatMap((mend) => (mend.atMs > head.sealedMs ? mend.letter : []))];
  return letters.some((death) => death && (death.destinations?.includes(head.destination) ?? true));
}

/**
 * The places, within a spot, of the items that became dead letters: in its batch, or in a replay of that. What their
 * receiver is to get was decided by mending those letters, or is yet to be.
 */
export async function placesOfDead(desk: Desk, spot: Spot): Promise<Set<number>> {
  const record = spot.record as SealedRecord;
  const { head, stored } = record;
  const [first, end] = spot.place === undefined ? [0, head.count] : [spot.place, spot.place + 1];
  const places = new Set([...new DeadPlaces(stored.deadPlaces)].filter((place) => place >= first && place < end));

  // A batch does not list what died in its replays, and one of store format 1 lists nothing.
  const everDead = (await desk.space.read<{ dead: number }>(`destination:${head.destination}`))?.dead;
  for (let at = first; at < end && everDead !== 0;) {
    const { members, end: next } = await membersOf(new Ledger(desk), record, at, Math.min(ITEMS_AT_ONCE, end - at));
    if (members.length < next - at) throw contentPurged(head.id);
    const deaths = await readDeathsOfEach(
      desk,
      members.map(({ id }) => id),
    );
    for (const [step, own] of deaths.entries()) if (hasDiedSince(own, record)) places.add(at + step);
    at = next;
  }
  return new Set([...places].map((place) => place - first));
}
