// The store's records as the API shows them. Stored headers stay out.

import { DeadPlaces } from '#batching';
import type { MessageFacts } from '#core';
import {
  idOfSpot,
  whyUnretryable,
  type BatchEvent,
  type BatchLocation,
  type Deaths,
  type Letter,
  type StoredBatch,
} from '#store';
import type { Batch, DeadLetter, TraceEvent } from './schemas';

export function iso(atMs: number): string {
  return new Date(atMs).toISOString();
}

function optionalIso(atMs: number | undefined): string | undefined {
  return atMs === undefined ? undefined : iso(atMs);
}

export function inOrder(events: TraceEvent[]): TraceEvent[] {
  return events.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

export function messageView({ id, source, name, path, receivedAt }: MessageFacts): DeadLetter['message'] {
  return { id, source, name, path, receivedAt };
}

export function letterView(letter: Letter): DeadLetter {
  const { id, cause, atMs, destinations, details } = letter;
  const { stage, error, form, batch, content, message } = details;
  return {
    ...{ id, stage, error, cause, at: iso(atMs), message: messageView(message), form },
    ...{ bytes: content?.[2], destinations, batch, unretryable: whyUnretryable(letter) },
  };
}

export function deathEvents({ mends, letter }: Deaths): TraceEvent[] {
  const death = ({ atMs, details, destinations }: Letter): TraceEvent => ({
    at: iso(atMs),
    event: 'dead',
    detail: `${details.stage}: ${details.error}`,
    destination: destinations?.join(', '),
    batch: details.batch,
  });
  const mended = mends.flatMap((mend) => [death(mend.letter), { at: iso(mend.atMs), event: mend.action }]);
  return letter ? [...mended, death(letter)] : mended;
}

function happenings({ events = [] }: StoredBatch): (BatchEvent & { atMs: number })[] {
  return events.map(({ atMs, text }) => ({ ...(JSON.parse(text) as BatchEvent), atMs }));
}

function causeOf(stored: StoredBatch): string | undefined {
  if (stored.state !== 'held' && stored.state !== 'pending') return undefined;
  if (stored.skip) return 'it was skipped, and its items are being made dead letters';
  const events = happenings(stored);
  const [last, attempt] = [events.at(-1), events.findLast((event) => 'answer' in event)];
  const failure = attempt?.event === 'failed' ? attempt.answer : undefined;
  if (stored.state === 'pending' || last?.event !== 'held') return failure;
  return failure && failure !== last.cause ? `${last.cause}: ${failure}` : last.cause;
}

/** Whether the item at a spot became a dead letter in that batch. */
export function diedAt({ record, place }: BatchLocation): boolean {
  return place !== undefined && new DeadPlaces(record.stored?.deadPlaces).has(place);
}

/** The replay that an action made, if that carries the spot. */
function replayIn(
  { batch, place: only }: NonNullable<StoredBatch['actions']>[number],
  location: BatchLocation,
): string | undefined {
  return location.place === undefined || ((only ?? location.place) === location.place && !diedAt(location))
    ? batch
    : undefined;
}

/** With a `place`, the one delivery of that item of a run. `died` says that it became a dead letter there. */
export function batchView(location: BatchLocation, died = false): Batch {
  const { record, place } = location;
  const { destination, key, count, bytes, openedMs } = record.head;
  const shared = { id: idOfSpot(location), destination, key, count, bytes, openedAt: iso(openedMs) };
  if (!record.stored) {
    const { expect, limit, deadline } = record.head;
    return {
      ...shared,
      state: 'open',
      limit: expect ?? limit,
      closesAt: optionalIso(deadline?.atMs),
      closesBy: deadline?.reason,
    };
  }
  const { head, stored, behind } = record;
  const { notBeforeMs = 0 } = stored;
  const whole: Batch = {
    ...shared,
    state: stored.state,
    reason: head.reason,
    seq: stored.seq,
    sealedAt: iso(head.sealedMs),
    finishedAt: optionalIso(stored.finishedMs),
    each: head.each,
    done: stored.done,
    dead: new DeadPlaces(stored.deadPlaces).count || undefined,
    attempts: stored.attempts,
    cause: causeOf(stored),
    failing: (stored.state === 'pending' && !!stored.failures && !stored.skip) || undefined,
    retryAt: notBeforeMs > Date.now() ? iso(notBeforeMs) : undefined,
    behind,
  };
  if (place === undefined || count === 1) return whole;
  const one = {
    ...whole,
    count: 1,
    bytes: Math.round(bytes / count),
    seq: stored.seq + place,
    each: undefined,
    done: undefined,
    dead: undefined,
  };
  if (place >= stored.done) return one;
  return { ...one, state: died ? 'dead' : 'delivered', cause: undefined, retryAt: undefined };
}

/** What happened to a batch; with a `place`, only what concerns that item. */
export function batchEvents(location: BatchLocation): TraceEvent[] {
  const { record, place } = location;
  const about = { destination: record.head.destination, batch: idOfSpot(location) };
  const event = (atMs: number, name: string, more?: Partial<TraceEvent>) => ({
    at: iso(atMs),
    event: name,
    ...about,
    ...more,
  });
  const opened =
    place === undefined && !(record.stored && record.head.parent) ? [event(record.head.openedMs, 'opened')] : [];
  if (!record.stored) return opened;

  const { head, stored } = record;
  const inRun = head.each && place !== undefined;
  const attempts = happenings(stored).flatMap((happened): TraceEvent | [] => {
    const { atMs, event: name } = happened;
    if (!('answer' in happened)) return event(atMs, name, { detail: 'cause' in happened ? happened.cause : undefined });
    const { answer: detail, tookMs, items, first = 0 } = happened;
    if (!inRun) return event(atMs, name, { detail, tookMs, items });
    if (place === first + items - 1) return event(atMs, name, { detail, tookMs: items === 1 ? tookMs : undefined });
    return place >= first && place < first + items ? event(atMs, 'delivered') : [];
  });
  const actions = (stored.actions ?? []).flatMap((action) => {
    const batch = action.event === 'replayed' ? replayIn(action, location) : about.batch;
    return batch ? event(action.atMs, action.event, { batch }) : [];
  });
  const wasReplaced = stored.children && (place === undefined || place >= stored.done);
  return inOrder([
    ...opened,
    event(head.sealedMs, 'sealed', { detail: head.reason, items: inRun ? 1 : head.count }),
    ...attempts,
    ...actions,
    ...(wasReplaced
      ? [event(stored.finishedMs ?? 0, 'replaced', { detail: `by ${stored.children?.join(' and ')}` })]
      : []),
  ]);
}

/** The batches that replay a spot. */
export function replaysOf(location: BatchLocation): string[] {
  return (location.record.stored?.actions ?? []).flatMap((action) => replayIn(action, location) ?? []);
}
