// The store's records as the API shows them. Stored headers stay out.

import { DeadPlaces } from '#batching';
import type { MessageFacts } from '#core';
import {
  idOfSpot,
  troubleOf,
  whyUnretryable,
  type AttemptEvent,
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
  const mended = mends.flatMap((mend) => [
    death(mend.letter),
    { at: iso(mend.atMs), event: mend.action, actor: mend.actor },
  ]);
  return letter ? [...mended, death(letter)] : mended;
}

function causeOf(stored: StoredBatch): string | undefined {
  if (stored.state === 'held') return troubleOf(stored);
  return stored.state === 'pending' ? stored.error : undefined;
}

function deliveredOf({ state, done, deadPlaces }: StoredBatch): number {
  // Store format 1 did not list the dead items of a batch.
  if (state === 'cancelled' || (state === 'dead' && !deadPlaces)) return 0;
  return done - new DeadPlaces(deadPlaces).count;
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
    delivered: deliveredOf(stored),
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
    delivered: 0,
    dead: undefined,
  };
  if (place >= stored.done) return one;
  const outcome = died ? ({ state: 'dead' } as const) : ({ state: 'delivered', delivered: 1 } as const);
  return { ...one, ...outcome, cause: undefined, failing: undefined, retryAt: undefined, behind: undefined };
}

function omission(events: number): string {
  const many = events === 1 ? '1 event is' : `${events.toLocaleString('en')} events are`;
  return `${many} not listed here. A batch keeps its first and its latest attempts.`;
}

/** What one attempt came to: an event for each outcome that it had, or with a `place`, for that of the item there. */
function outcomesOf(attempt: AttemptEvent, location: BatchLocation): Omit<TraceEvent, 'at'>[] {
  const { event, answer: detail, tookMs, items, first, rejected = 0 } = attempt;
  const { place } = location;
  // The calls of a run before its last were all answered with success.
  const earlier = first === undefined ? 0 : items - 1;
  const taken = rejected > 0 && diedAt(location) ? 'refused' : 'delivered';
  if (place !== undefined) {
    const last = event === 'delivered' ? taken : event;
    if (first === undefined)
      return [{ event: last, detail, tookMs, items: last === event ? items - rejected : rejected }];
    if (place === first + earlier) return [{ event: last, detail, tookMs: items === 1 ? tookMs : undefined }];
    return place >= first && place < first + earlier ? [{ event: taken }] : [];
  }
  const rejections = { event: 'refused', detail: "by the results in the receiver's response", items: rejected };
  const outcomes =
    event !== 'delivered'
      ? [
          { event: 'delivered', items: earlier - rejected },
          rejections,
          { event, detail, tookMs, items: items - earlier },
        ]
      : rejected < items
        ? [{ event, detail, tookMs, items: items - rejected }, rejections]
        : [{ ...rejections, tookMs }];
  return outcomes.filter((outcome) => outcome.items > 0);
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
  const attempts = (stored.events ?? []).flatMap(({ atMs, text, omitted }): TraceEvent[] => {
    const happened = JSON.parse(text) as BatchEvent;
    const gap = omitted ? [{ event: 'omitted', detail: omission(omitted) }] : [];
    const own =
      'answer' in happened
        ? outcomesOf(happened, location)
        : [{ event: happened.event, detail: 'cause' in happened ? happened.cause : undefined }];
    return [...gap, ...own].map((more) => event(atMs, more.event, more));
  });
  const actions = (stored.actions ?? []).flatMap((action) => {
    const batch = action.event === 'replayed' ? replayIn(action, location) : about.batch;
    return batch ? event(action.atMs, action.event, { batch, actor: action.actor }) : [];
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
