import { randomInt, randomUUID } from 'node:crypto';
import { allRanges, headOfRows, readTable, rowsByBlob, type BatchHead } from '#batching';
import { batchId, stampOf } from '#core';
import { batchDraft } from '../assigning/drafts';
import { contentPurged, headAt, idOfSpot, type BatchLocation, type SealedRecord } from './batches';
import { placesOfDead } from './delivered-items';
import { Refusal, type RouteAdmin } from './route-admin';
import * as scripts from './scripts';

/** An interchange that a replay resolves, as it was read. With `only`, just the items at those places are sent. */
interface Resent {
  id: string;
  version: number;
  only?: number[];
}

/** The places of the items that are sent. Nothing stands for all. */
function placesToSend({ count }: BatchHead, dead: Set<number>, only?: number[]): number[] | undefined {
  if (dead.size === 0) return only;
  return (only ?? Array.from({ length: count }, (_, place) => place)).filter((place) => !dead.has(place));
}

async function partOf({ payloads }: RouteAdmin, whole: BatchHead, places?: number[]): Promise<BatchHead> {
  if (!places) return whole;
  if (places.length === 0) {
    const why = 'every item that it carried became a dead letter, there or in a replay. Mend those letters instead';
    throw new Refusal('conflict', `Nothing of ${whole.id} is left to replay: ${why}.`);
  }
  const rows = await readTable(payloads, await allRanges(payloads, whole));
  if (Object.keys(whole.totals).length > 0 && rows.some(({ noteBytes }) => noteBytes === 0)) {
    const why = 'some of its items became dead letters, and what each added to its totals was not kept';
    throw new Refusal('conflict', `${whole.id} cannot be replayed: ${why}.`);
  }
  return headOfRows(
    payloads,
    whole,
    places.flatMap((place) => rows[place] ?? []),
  );
}

/** Sends the items that were delivered once more, as a new batch at the end of its key's line. */
export async function replay(
  admin: RouteAdmin,
  location: BatchLocation,
  resent?: Resent,
): Promise<{ id: string; count: number; leftOut: number }> {
  const { routeKeys, store, route, payloads } = admin;
  const { record, place } = location;
  const { destination } = record.head;
  if (!store.destinations.some(({ name }) => name === destination))
    throw new Refusal('conflict', `The destination ${destination} is no longer in the configuration.`);

  const [whole, layout] = await Promise.all([headAt(admin, location), store.layouts.get(record.head.layout)]);
  const places = placesToSend(whole, await placesOfDead(admin, location), resent?.only);
  const first = await partOf(admin, whole, places);
  const { now } = await admin.gauge();
  const head: BatchHead = {
    ...first,
    // The number lies above any that a plan of the same microsecond gives out.
    id: batchId(route.name, stampOf(now * 1000), randomInt(1e6, 1e9)),
    openedMs: now,
    sealedMs: now,
    reason: 'replay',
    parent: { id: first.id, first: 0 },
    members: undefined,
    run: undefined,
  };
  const draft = {
    ...batchDraft(head, layout.ordered),
    retains: rowsByBlob(await allRanges(payloads, first)),
    pages: first.pages > 0 ? await routeKeys.command<string[]>('lrange', `pages:${first.id}`, [0, -1]) : undefined,
  };
  const { group } = record as SealedRecord;
  const input = { token: randomUUID(), of: group?.id ?? record.head.id, member: group?.member, place, draft };
  const resends = resent && { id: resent.id, version: resent.version, places: places && JSON.stringify(places) };
  const { gone, changed } = await routeKeys.run(scripts.replay, { ...input, resends }, { durable: true });
  if (changed)
    throw new Refusal('conflict', `${resent?.id} has just been answered or sent again. Look at it once more.`);
  if (gone) throw contentPurged(idOfSpot(location));
  return { id: head.id, count: head.count, leftOut: whole.count - head.count };
}
