import { randomUUID } from 'node:crypto';
import { parcelId, rowsByBlob } from '#batching';
import { assignNext } from '../assigning';
import { RequestUpdates } from '../requests';
import { readBatches, type SealedRecord } from './batches';
import { Refusal, type Desk } from './desk';

/** Bounds the time for which one step holds the store. */
const STEP = 200;
/** No more items of a run than this are ever staged at a time. */
const STAGED_ITEMS = 100;

async function sealOpenBatches({ space, store }: Desk, destination: string): Promise<void> {
  for await (const page of space.scan('zscan', 'opened')) {
    const slots = page.map(([slot]) => slot).filter((slot) => (JSON.parse(slot) as string[])[0] === destination);
    const anyOpen = async () => (await space.command<unknown[]>('hmget', 'open', slots)).some(Boolean);
    while (slots.length > 0 && (await anyOpen())) await assignNext(store, slots);
  }
}

function ending({ head, stored }: SealedRecord): object {
  const requests = new RequestUpdates();
  for (const [request, n] of head.members?.slice(stored.done) ?? [])
    requests.tell(request, [n, 502, 'its destination was removed, and an operator discarded it']).left--;
  const staged = head.each ? Math.min(STAGED_ITEMS, head.count - stored.done) : 0;
  const parcels = head.each ? Array.from({ length: staged }, (_, at) => parcelId(head, stored.done + at)) : [head.id];
  return { id: head.id, releases: rowsByBlob(head.ranges), paged: head.pages > 0, parcels, requests: requests.list() };
}

/** Ends every batch of a destination that is no longer configured. Gives how many items were never delivered. */
export async function discardDestination(desk: Desk, destination: string): Promise<number> {
  await sealOpenBatches(desk, destination);
  let items = 0;
  for (const list of ['pending', 'held']) {
    for await (const page of desk.space.scan('zscan', list)) {
      const records = await readBatches(
        desk,
        page.map(([id]) => id),
      );
      const own = records.flatMap((record) =>
        record?.stored && record.head.destination === destination ? record : [],
      );
      for (let at = 0; at < own.length; at += STEP) {
        const input = { token: randomUUID(), destination, batches: own.slice(at, at + STEP).map(ending) };
        const reply = await desk.space.run<{ served?: true; items: number }>('discard-batches', input, {
          durable: true,
        });
        if (reply.served) throw stillServed(destination);
        items += reply.items;
      }
    }
  }
  return items;
}

export function stillServed(name: string): Refusal {
  return new Refusal('conflict', `A process with another configuration still works on ${name}. Stop it first.`);
}
