import { randomUUID } from 'node:crypto';
import { allRanges, deliveryId, rowsByBlob, slotOf } from '#batching';
import { RequestUpdates } from '../accepting/requests';
import { assignNext } from '../assigning/assigning';
import { isGroupId } from '../assigning/groups';
import { deliveryQueue, withQueue } from '../jobs/queues';
import { readRecords, type SealedRecord } from './batches';
import { Refusal, type RouteAdmin } from './route-admin';
import * as scripts from './scripts';
import { afterAction } from './switches';

/** Bounds the time for which one step holds the store. */
const STEP = 200;
/** No more items of a run than this are ever staged at a time. */
const STAGED_ITEMS = 100;

async function sealOpenBatches({ routeKeys, store }: RouteAdmin, destination: string): Promise<void> {
  for await (const page of routeKeys.scan('zscan', 'opened')) {
    const slots = page.map(([slot]) => slot).filter((slot) => (JSON.parse(slot) as string[])[0] === destination);
    const anyOpen = async () => (await routeKeys.command<unknown[]>('hmget', 'open', slots)).some(Boolean);
    while (slots.length > 0 && (await anyOpen())) await assignNext(store, { seal: slots });
  }
}

function deliveriesIn({ head, stored }: SealedRecord): string[] {
  if (!head.each) return [head.id];
  return Array.from({ length: Math.min(STAGED_ITEMS, head.count - stored.done) }, (_, at) =>
    deliveryId(head, stored.done + at),
  );
}

async function rowsLeft({ payloads }: RouteAdmin, records: SealedRecord[]): Promise<Record<string, number>> {
  const rows: Record<string, number> = {};
  for (const { head, stored } of records) {
    let end = 0;
    for (const [blob, , count] of await allRanges(payloads, head)) {
      const left = Math.min(count, (end += count) - stored.done);
      if (left > 0) rows[blob] = (rows[blob] ?? 0) + left;
    }
  }
  return rows;
}

/** For a batch, or for those that still wait in a group. */
async function ending(admin: RouteAdmin, id: string, records: SealedRecord[]): Promise<scripts.Ending> {
  const requests = new RequestUpdates();
  for (const [request, n] of records.flatMap(({ head, stored }) => head.members?.slice(stored.done) ?? []))
    requests.tell(request, [n, 502, 'its destination was removed, and an operator discarded it']).left--;
  return {
    id,
    left: records.reduce((sum, { head, stored }) => sum + head.count - stored.done, 0),
    releases: rowsByBlob(records.flatMap(({ head }) => head.ranges)),
    paged: records.some(({ head }) => head.pages > 0),
    rows: await rowsLeft(admin, records),
    deliveries: records.flatMap(deliveriesIn),
    chains: isGroupId(id) ? [...new Set(records.map(({ head }) => slotOf(head.destination, head.key)))] : [],
    requests: requests.list(),
  };
}

/** Ends every batch of a destination that is no longer configured. Gives how many items were never delivered. */
export async function discardDestination(admin: RouteAdmin, destination: string): Promise<number> {
  const { routeKeys } = admin;
  await sealOpenBatches(admin, destination);
  let items = 0;
  for await (const page of routeKeys.scan('zscan', `jobs:${deliveryQueue(destination)}`)) {
    for (let at = 0; at < page.length; at += STEP) {
      const ids = page.slice(at, at + STEP).map(([id]) => id);
      const batches = await Promise.all(
        (await readRecords(admin, ids)).map((records, step) =>
          ending(
            admin,
            ids[step] as string,
            records.flatMap((record) => (record?.stored && !record.stored.finishedMs ? record : [])),
          ),
        ),
      );
      const input = { token: randomUUID(), destination, batches };
      const reply = await routeKeys.run(scripts.discardBatches, input, { durable: true });
      if (reply.served) throw stillServed(destination);
      items += reply.items;
    }
  }
  await afterAction(withQueue(routeKeys, deliveryQueue(destination), (queue) => queue.obliterate({ force: true })));
  return items;
}

export function stillServed(name: string): Refusal {
  return new Refusal(
    'conflict',
    `A process with another configuration still works on ${name}. Stop it first, and allow three seconds.`,
  );
}
