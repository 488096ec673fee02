import {
  allLetters,
  findBatch,
  findInterchange,
  membersOf,
  readDeaths,
  type BatchLocation,
  type TraceReader,
} from '#store';
import { acknowledgementDetails, acknowledgementEvents } from './acknowledgement-views';
import { BatchDescriber } from './batch-descriptions';
import type { Trace } from './schemas';
import { batchEvents, diedAt, inOrder, replaysOf } from './views';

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
  return { locations, location, batch: await new BatchDescriber(traces).describe(location, died || diedAt(location)) };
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
  const sent = record.head.envelope === undefined ? undefined : await findInterchange(traces.admin, id);
  return {
    state: batch.state,
    events: inOrder([...locations.flatMap(batchEvents), ...(sent ? acknowledgementEvents(sent) : [])]),
    acknowledgement: sent && (await acknowledgementDetails(traces, sent)),
    messages: [...new Set(members.map(({ message }) => message.id))],
    items: members.map((member) => member.id),
    bulks: [...new Set(members.map(({ bulk }) => bulk))],
    batches: [...(parent ? [parent] : []), ...children, ...replaysOf(location)],
    next: place === undefined && end < batch.count ? String(end) : undefined,
    ...{ key: batch.key, count: batch.count, reason: batch.reason, batch, parent },
  };
}

/** Adds to an item's trace the file that each destination got it in, or why that has not happened yet. */
export async function withBatchFacts(traces: TraceReader, item: Trace): Promise<Trace> {
  const describer = new BatchDescriber(traces);
  const deliveries = (item.deliveries ?? []).map(async (delivery) => {
    if (!delivery.batch || delivery.state === 'dead') return delivery;
    const location = (await findBatch(traces, delivery.batch)).at(-1) as BatchLocation;
    const { state, name, cause, waitsFor, behind, closesAt } = await describer.describe(location);
    if (state !== 'open') return { ...delivery, name, cause, waitsFor, behind };
    return { ...delivery, cause: 'Its batch is still open.', waitsFor: 'seal' as const, closesAt };
  });
  return { ...item, deliveries: await Promise.all(deliveries) };
}
