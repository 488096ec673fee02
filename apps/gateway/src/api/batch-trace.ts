import { allLetters, findBatch, membersOf, readDeaths, type TraceReader } from '#store';
import type { Trace } from './schemas';
import { batchEvents, batchView, diedAt, inOrder, replaysOf } from './views';

/** Where a batch or one delivery of a run is now, and how it got there. */
export async function locateBatch(traces: TraceReader, id: string) {
  const locations = await findBatch(traces, id);
  const location = locations.at(-1) as (typeof locations)[number];
  const [item] =
    location.place === undefined ? [] : (await membersOf(traces, location.record, location.place, 1)).members;
  const letters = item ? allLetters(await readDeaths(traces.admin, item.id)) : [];
  const { id: runId, destination, openedMs } = location.record.head;
  const died = letters.some(
    ({ details, destinations, atMs }) =>
      details.batch === runId || (atMs >= openedMs && destinations?.includes(destination)),
  );
  return { locations, location, batch: batchView(location, died || diedAt(location)) };
}

/** With `limit` of its items, from place `offset`. */
export async function traceBatch(
  traces: TraceReader,
  id: string,
  offset: number,
  limit: number,
): Promise<Omit<Trace, 'kind' | 'id' | 'route'>> {
  const { locations, location, batch } = await locateBatch(traces, id);
  const { record, place } = location;
  const [first, most] = place === undefined ? [offset, limit] : [place, 1];
  const { members, end } = await membersOf(traces, record, first, most);
  const parent = place === undefined ? record.stored && record.head.parent?.id : record.head.id;
  const children = (place === undefined && record.stored?.children) || [];
  return {
    state: batch.state,
    events: inOrder(locations.flatMap(batchEvents)),
    messages: [...new Set(members.map(({ message }) => message.id))],
    items: members.map((member) => member.id),
    bulks: [...new Set(members.map(({ bulk }) => bulk))],
    batches: [...(parent ? [parent] : []), ...children, ...replaysOf(location)],
    next: place === undefined && end < batch.count ? String(end) : undefined,
    ...{ key: batch.key, count: batch.count, reason: batch.reason, batch, parent },
  };
}
