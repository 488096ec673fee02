import { findInterchange, membersOf, type RouteAdmin, type SentInterchange, type TraceReader } from '#store';
import type { Acknowledgement, AcknowledgementDetails, ItemAcknowledgement, TraceEvent } from './schemas';
import { iso } from './views';

const MOST_DOCUMENTS = 1000;

const optionalIso = (atMs: number | undefined) => (atMs === undefined ? undefined : iso(atMs));

export function acknowledgementView(sent: SentInterchange): Acknowledgement {
  const { id, route, destination, sender, receiver, control, state, type, count, outcome, resolved } = sent;
  return {
    ...{ batch: id, route, destination, sender, receiver, control, state, type, count },
    rejected: state === 'rejected' ? count : state === 'partial' ? outcome?.rejected?.length : 0,
    sentAt: iso(sent.atMs),
    dueAt: optionalIso(sent.dueMs),
    answeredAt: optionalIso(outcome?.atMs),
    cause: outcome?.text,
    resolved: resolved && {
      action: resolved.action,
      at: iso(resolved.atMs),
      actor: resolved.actor,
      batch: resolved.batch,
    },
  };
}

/** The ids of its items at these places, which are in order, as far as they can still be traced. */
async function itemsAt(traces: TraceReader, { batch, place = 0 }: SentInterchange, places: number[]) {
  const [first, last] = [places[0], places.at(-1)];
  const record = batch && first !== undefined ? await traces.batches.get(batch) : undefined;
  if (!record || first === undefined || last === undefined) return [];
  const { members } = await membersOf(traces, record, place + first, last - first + 1);
  return members.length === last - first + 1 ? places.map((at) => members[at - first]?.id) : [];
}

export async function acknowledgementDetails(
  traces: TraceReader,
  sent: SentInterchange,
): Promise<AcknowledgementDetails> {
  const [rejected, errors] = [new Set(sent.outcome?.rejected), new Map(sent.outcome?.errors)];
  const places = [...new Set([...rejected, ...errors.keys()])].sort((a, b) => a - b).slice(0, MOST_DOCUMENTS);
  const items = await itemsAt(traces, sent, places);
  return {
    ...acknowledgementView(sent),
    answers: sent.answers.map(({ atMs, kind, message, text }) => ({ at: iso(atMs), kind, message, text })),
    documents: places.map((place, at) => ({
      control: String(place + 1),
      item: items[at],
      state: sent.state === 'rejected' || rejected.has(place) ? 'rejected' : 'accepted',
      errors: errors.get(place) ?? [],
    })),
  };
}

export function acknowledgementEvents(sent: SentInterchange): TraceEvent[] {
  const { id: batch, destination, control, receiver, sentMs, overdueMs, resolved } = sent;
  const event = (atMs: number | undefined, rest: Omit<TraceEvent, 'at'>): TraceEvent[] =>
    atMs === undefined ? [] : [{ at: iso(atMs), destination, batch, ...rest }];
  return [
    ...event(sentMs, { event: 'awaited', detail: `an acknowledgement of interchange ${control} from ${receiver}` }),
    ...event(overdueMs, { event: 'overdue' }),
    ...sent.answers.flatMap(({ atMs, text }) => event(atMs, { event: 'answered', detail: text })),
    ...(resolved?.action === 'dismissed' ? event(resolved.atMs, { event: 'dismissed', actor: resolved.actor }) : []),
  ];
}

/** What has become of the document at `place` of a delivery. One that was sent again is followed there. */
export async function followDocument(
  admin: RouteAdmin,
  delivery: string,
  place: number,
): Promise<{ acknowledgement: ItemAcknowledgement; events: TraceEvent[] } | undefined> {
  const sent = await findInterchange(admin, delivery);
  if (!sent) return undefined;
  const { id, control, outcome, resolved } = sent;
  const named = sent.state === 'partial' ? outcome?.rejected : undefined;
  const state = named ? (named.includes(place) ? 'rejected' : 'accepted') : sent.state;
  const errors = outcome?.errors.find(([at]) => at === place)?.[1] ?? [];
  const cause = named && state === 'accepted' ? undefined : outcome?.text;
  const events = acknowledgementEvents(sent);
  const newPlace = resolved?.places ? (JSON.parse(resolved.places) as number[]).indexOf(place) : place;
  const later = resolved?.batch && newPlace >= 0 ? await followDocument(admin, resolved.batch, newPlace) : undefined;
  return {
    acknowledgement: later?.acknowledgement ?? { batch: id, control, state, cause, errors },
    events: [...events, ...(later?.events ?? [])],
  };
}
