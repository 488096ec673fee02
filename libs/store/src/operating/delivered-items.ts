import { DeadPlaces } from '#batching';
import { contentPurged, type BatchLocation, type SealedRecord } from './batches';
import { readDeathsOfEach, type Deaths } from './dead-letters';
import { membersOf } from './item-history';
import type { RouteAdmin } from './route-admin';
import { TraceReader } from './trace-reader';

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
export async function placesOfDead(admin: RouteAdmin, location: BatchLocation): Promise<Set<number>> {
  const record = location.record as SealedRecord;
  const { head, stored } = record;
  const [first, end] = location.place === undefined ? [0, head.count] : [location.place, location.place + 1];
  const places = new Set([...new DeadPlaces(stored.deadPlaces)].filter((place) => place >= first && place < end));

  // A batch does not list what died in its replays, and one of store format 1 lists nothing.
  const everDead = (await admin.routeKeys.read<{ dead: number }>(`destination:${head.destination}`))?.dead;
  for (let at = first; at < end && everDead !== 0;) {
    const { members, end: next } = await membersOf(
      new TraceReader(admin),
      record,
      at,
      Math.min(ITEMS_AT_ONCE, end - at),
    );
    if (members.length < next - at) throw contentPurged(head.id);
    const deaths = await readDeathsOfEach(
      admin,
      members.map(({ id }) => id),
    );
    for (const [step, own] of deaths.entries()) if (hasDiedSince(own, record)) places.add(at + step);
    at = next;
  }
  return new Set([...places].map((place) => place - first));
}
