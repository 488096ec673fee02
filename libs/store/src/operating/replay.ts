import { randomInt, randomUUID } from 'node:crypto';
import { allRanges, rowsByBlob, type BatchHead } from '#batching';
import { batchId, stampOf } from '#core';
import { batchDraft } from '../drafts';
import { contentPurged, headOfSpot, idOfSpot, type Spot } from './batches';
import { Refusal, type Desk } from './desk';

/** Sends what was delivered once more, as a new batch at the end of its key's line. Gives that batch's id. */
export async function replay(desk: Desk, spot: Spot): Promise<string> {
  const { space, store, route, payloads } = desk;
  const { record, place } = spot;
  const { destination } = record.head;
  if (!route.to.some(({ name }) => name === destination))
    throw new Refusal('conflict', `The destination ${destination} is no longer in the configuration.`);

  const [first, layout, { now }] = await Promise.all([
    headOfSpot(desk, spot),
    store.layouts.get(record.head.layout),
    desk.gauge(),
  ]);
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
    pages: first.pages > 0 ? await space.command<string[]>('lrange', `pages:${first.id}`, [0, -1]) : undefined,
  };
  const input = { token: randomUUID(), of: record.head.id, place, draft };
  const { gone } = await space.run<{ gone?: true }>('replay', input, { durable: true });
  if (gone) throw contentPurged(idOfSpot(spot));
  store.jobs.add(`deliver.${destination}`, 1);
  return head.id;
}
