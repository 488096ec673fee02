// The traces of messages, bulks and batches. A page of one is a stretch of its items, with the ids that those link to.

import type { ParsedId } from '#core';
import {
  acknowledgementsOf,
  allLetters,
  cursorParts,
  deliveriesOf,
  describeMessage,
  idOfSpot,
  isGroupId,
  itemsOf,
  purged,
  readDeaths,
  readingsOf,
  unknown,
  type ItemInBulk,
  type Paging,
  type Reading,
  type TraceReader,
} from '#store';
import { locateBatch, traceBatch, withBatchFacts } from './batch-trace';
import { traceItem } from './item-trace';
import type { Trace, TraceEvent } from './schemas';
import { deathEvents, inOrder, iso, letterView, messageView } from './views';

function unique(ids: string[]): string[] {
  return [...new Set(ids)];
}

function offsetOf({ next }: Paging): number {
  return Number(cursorParts(next, /^(\d{1,15})$/)[0] ?? 0);
}

async function linksOf(
  traces: TraceReader,
  passages: ItemInBulk[],
): Promise<Pick<Trace, 'messages' | 'items' | 'bulks' | 'batches'>> {
  const origins = passages.map(({ bulk, ordinal }) => traces.origin(bulk, ordinal));
  const legs = await Promise.all(passages.map((passage) => deliveriesOf(traces, passage)));
  return {
    messages: unique(origins.map(({ message }) => message.id)),
    items: origins.map(({ id }) => id),
    bulks: unique(passages.map(({ bulk }) => bulk.id)),
    batches: unique(legs.flat().flatMap(({ locations }) => locations.map(idOfSpot))),
  };
}

function readingEvents({ view }: Reading): TraceEvent[] {
  const { splitMs, archivedMs } = view?.intake ?? {};
  return Object.entries({ split: splitMs, archived: archivedMs }).flatMap(([event, atMs]) =>
    atMs ? { at: iso(atMs), event } : [],
  );
}

/** An event for each of the first `most` acknowledgements that a message got. */
async function acknowledgementEvents(traces: TraceReader, readings: Reading[], most: number): Promise<TraceEvent[]> {
  const sent = (await Promise.all(readings.map((reading) => acknowledgementsOf(traces, reading)))).flat();
  const events = sent.slice(0, most).map(async (passage) =>
    (await deliveriesOf(traces, passage)).map(({ destination, locations }) => ({
      at: iso(passage.bulk.trace?.assignedMs ?? 0),
      event: 'acknowledgement',
      destination,
      detail: traces.origin(passage.bulk, passage.ordinal).id,
      batch: locations.map(idOfSpot).at(-1),
    })),
  );
  return (await Promise.all(events)).flat();
}

async function traceMessage(
  traces: TraceReader,
  id: string,
  paging: Paging,
): Promise<Omit<Trace, 'kind' | 'id' | 'route'>> {
  const { admin } = traces;
  const deaths = await readDeaths(admin, id);
  const readings = await readingsOf(traces, id, deaths);
  const [{ view, place }, last] = [readings[0] as Reading, readings.at(-1) as Reading];
  if (view && place >= view.intake.count) throw unknown(id);
  const facts = view ? describeMessage(admin.route.name, view, place).facts : allLetters(deaths)[0]?.details.message;
  if (!facts) throw await admin.missing(id);

  const { entries: found, next } = await itemsOf(traces, readings, offsetOf(paging), paging.limit);
  const [links, sent] = await Promise.all([
    linksOf(traces, found),
    acknowledgementEvents(traces, readings, paging.limit),
  ]);
  const discarded = deaths.mends.at(-1)?.action === 'discarded' || undefined;
  const isUnreadable = last.view?.intake.unreadable?.includes(last.place);
  const isSplit = !last.view || last.view.intake.position.message > last.place;
  // The dead letter of an unreadable message is made as its bulk is assigned.
  const isAssigned = !last.view || last.view.intake.assigned === last.view.intake.committed;
  const isDead = deaths.letter || discarded || (isUnreadable && isAssigned);
  return {
    state: isDead ? 'dead' : isSplit && !isUnreadable ? 'split' : 'pending',
    events: inOrder([
      { at: facts.receivedAt, event: 'received', detail: facts.source },
      ...readings.flatMap(readingEvents),
      ...deathEvents(deaths),
      ...sent,
    ]),
    ...links,
    batches: unique([...links.batches, ...sent.flatMap(({ batch }) => batch ?? [])]),
    messages: [],
    next,
    message: messageView(facts),
    dead: deaths.letter && letterView(deaths.letter),
    discarded,
  };
}

async function traceBulk(
  traces: TraceReader,
  id: string,
  { stamp, place }: ParsedId,
  paging: Paging,
): ReturnType<typeof traceMessage> {
  const bulk = await traces.bulks.get(id);
  if (!bulk) {
    const view = await traces.intakes.get(stamp);
    throw view ? (place < view.intake.assigned ? purged(id) : unknown(id)) : await traces.admin.missing(id);
  }
  const { trace, view, ns } = bulk;
  const first = offsetOf(paging);
  const links = await linksOf(
    traces,
    ns.slice(first, first + paging.limit).map((_, at) => ({ bulk, ordinal: first + at })),
  );
  const unreadable = (first === 0 && trace?.deadMessages) || [];
  const times = { received: view.intake.receivedMs, split: trace?.splitMs, assigned: trace?.assignedMs };
  return {
    state: trace ? 'assigned' : 'pending',
    events: Object.entries(times).flatMap(([event, atMs]) => (atMs ? { at: iso(atMs), event } : [])),
    ...links,
    messages: unique([
      ...links.messages,
      ...unreadable.map((at) => describeMessage(traces.admin.route.name, view, at).facts.id),
    ]),
    bulks: [],
    next: first + paging.limit < ns.length ? String(first + paging.limit) : undefined,
    count: ns.length,
  };
}

export async function trace(traces: TraceReader, id: string, parsed: ParsedId, paging: Paging): Promise<Trace> {
  const { kind, route } = parsed;
  if (kind === 'item') return withBatchFacts(traces, await traceItem(traces, id, offsetOf(paging), paging.limit));
  if (kind === 'batch' && isGroupId(id))
    return trace(traces, (await locateBatch(traces, id)).location.record.head.id, parsed, paging);
  const rest =
    kind === 'bulk'
      ? traceBulk(traces, id, parsed, paging)
      : kind === 'batch'
        ? traceBatch(traces, id, offsetOf(paging), paging.limit)
        : traceMessage(traces, id, paging);
  return { kind, id, route, ...(await rest) };
}
