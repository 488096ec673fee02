import { indexOfItem } from '#batching';
import {
  allLetters,
  deliveriesOf,
  idOfSpot,
  itemsOf,
  passagesOf,
  purged,
  readDeaths,
  readingsOf,
  TraceReader,
  unknown,
  type Deaths,
  type ItemDelivery,
  type ItemInBulk,
} from '#store';
import { followDocument } from './acknowledgement-views';
import type { ItemState, Trace, TraceEvent } from './schemas';
import { batchEvents, deathEvents, inOrder, iso, letterView, messageView, replaysOf } from './views';

/** An item with several destinations has the first of these that any of them has. */
const PRECEDENCE: ItemState[] = ['dead', 'held', 'pending', 'cancelled', 'delivered'];

export interface ItemHistory {
  deaths: Deaths;
  /** Oldest first. */
  passages: (ItemInBulk & { legs: ItemDelivery[] })[];
  /** A retry of it waits to be split or assigned. */
  awaited: boolean;
  /** Its latest reading is purged. */
  forgotten: boolean;
}

export async function historyOf(traces: TraceReader, id: string, deaths: Deaths) {
  const { first, again } = await passagesOf(traces, id, deaths);
  const found = [...first, ...again].filter((passage) => typeof passage === 'object');
  const passages = await Promise.all(
    found.map(async (passage) => ({ ...passage, legs: await deliveriesOf(traces, passage) })),
  );
  const awaited = again.includes('unread') || passages.some(({ bulk }) => !bulk.trace);
  return { deaths, passages, awaited, forgotten: again.at(-1) === 'purged', first };
}

export async function journeyOf(traces: TraceReader, id: string): Promise<ItemHistory> {
  const { first, ...history } = await historyOf(traces, id, await readDeaths(traces.admin, id));
  const { deaths, passages } = history;

  // An item that died or was retried between these reads would look delivered, or dropped.
  const now = await readDeaths(traces.admin, id);
  if (JSON.stringify(now) !== JSON.stringify(deaths)) return journeyOf(new TraceReader(traces.admin), id);
  if (passages.length === 0 && allLetters(deaths).length === 0) {
    if (first.includes('unread')) throw unknown(id, 'its message has not been split so far yet');
    if (first[0] === 'purged' || first.length === 0) throw await traces.admin.missing(id);
    throw first.includes('purged') ? purged(id) : unknown(id, 'its message has no such item');
  }
  return history;
}

/** Nothing where that can no longer be told. */
function stateOfLeg(
  { destination, locations, end }: ItemDelivery,
  { bulk }: ItemInBulk,
  deaths: Deaths,
): ItemState | undefined {
  const died = allLetters(deaths).some(
    ({ atMs, destinations }) => atMs >= (bulk.trace?.assignedMs ?? 0) && (destinations?.includes(destination) ?? true),
  );
  const { record, place = 0 } = locations.at(-1) ?? {};
  if (end === 'left') return 'cancelled';
  if (!record || end) return died ? 'dead' : undefined;
  if (!record.stored) return 'pending';
  const { state, done } = record.stored;
  if (place >= done && (state === 'pending' || state === 'held')) return state;
  return state === 'cancelled' ? state : died || state === 'dead' || isDiscarded(locations) ? 'dead' : 'delivered';
}

/** With the batch that it was in. */
function isDiscarded(locations: ItemDelivery['locations']): boolean {
  const { record, place = 0 } = locations.at(-1) ?? {};
  return record?.stored?.state === 'discarded' && place >= record.stored.done;
}

function wasDiscarded({ deaths, passages }: Pick<ItemHistory, 'deaths' | 'passages'>): boolean {
  return (
    deaths.mends.some(({ action }) => action === 'discarded') ||
    passages.some(({ legs }) => legs.some(({ locations }) => isDiscarded(locations)))
  );
}

export function fateOf(
  id: string,
  { deaths, passages, awaited, forgotten }: ItemHistory,
): Pick<Trace, 'deliveries' | 'duplicate' | 'discarded'> & { state: ItemState } {
  const latest = new Map<string, { destination: string; state?: ItemState; batch?: string }>();
  for (const passage of passages) {
    if (passage.bulk.trace?.duplicates.includes(passage.ordinal)) continue;
    for (const leg of passage.legs) {
      if (leg.end === 'repeat') continue;
      const location = leg.locations.at(-1);
      latest.set(leg.destination, {
        destination: leg.destination,
        state: stateOfLeg(leg, passage, deaths),
        batch: location && idOfSpot(location),
      });
    }
  }
  for (const destination of deaths.letter?.destinations ?? [])
    latest.set(destination, { ...latest.get(destination), destination, state: 'dead' });

  const discarded = wasDiscarded({ deaths, passages }) || undefined;
  const isDead = !!deaths.letter || !!discarded;
  // A death that was retried no longer counts.
  const known = [...latest.values()].flatMap(({ state, ...rest }) => (state ? { ...rest, state } : []));
  const deliveries = known.flatMap((way) =>
    way.state !== 'dead' || isDead ? way : awaited ? { destination: way.destination, state: 'pending' as const } : [],
  );
  const states = [isDead && 'dead', awaited && 'pending', ...deliveries.map(({ state }) => state)];
  const state = PRECEDENCE.find((candidate) => states.includes(candidate));

  const { bulk, ordinal = 0 } = passages.at(-1) ?? {};
  const mendPurged =
    allLetters(deaths).length === 0 &&
    (bulk?.trace?.dead.includes(ordinal) || known.some((way) => way.state === 'dead'));
  const isUnderWay = state === 'dead' || state === 'held' || state === 'pending';
  if (!isUnderWay && (forgotten || mendPurged || known.length < latest.size)) throw purged(id);
  return {
    state: state ?? 'dropped',
    deliveries,
    discarded,
    duplicate: bulk?.trace?.duplicates.includes(ordinal) || undefined,
  };
}

function passageEvents({ bulk: { id, trace }, ordinal, legs }: ItemHistory['passages'][number]): TraceEvent[] {
  if (!trace) return [];
  const at = iso(trace.assignedMs);
  const left = trace.dropped.includes(ordinal)
    ? 'dropped'
    : trace.duplicates.includes(ordinal)
      ? 'duplicate'
      : undefined;
  const ways = legs.flatMap(({ destination, locations, end }): TraceEvent[] => [
    {
      at,
      event: end === 'repeat' ? 'duplicate' : end === 'left' ? 'cancelled' : 'assigned',
      destination,
      batch: locations[0] && idOfSpot(locations[0]),
    },
    ...locations.flatMap(batchEvents),
  ]);
  return [{ at: iso(trace.splitMs), event: 'split', detail: `into ${id}` }, ...(left ? [{ at, event: left }] : ways)];
}

export function indexView(entries: [name: string, value: string][]): Record<string, string[]> {
  const index = new Map<string, string[]>(entries.map(([name]) => [name, []]));
  for (const [name, value] of entries) index.get(name)?.push(value);
  return Object.fromEntries(index);
}

/** What partners have said of it, by the id of each delivery that awaited that. */
async function answersTo({ admin }: TraceReader, { passages }: ItemHistory) {
  const locations = passages.flatMap(({ legs }) => legs.flatMap((leg) => leg.locations.at(-1) ?? []));
  const followed = locations
    .filter(({ record }) => record.head.envelope !== undefined)
    .map(async (location) => {
      const { record, place = 0 } = location;
      const id = idOfSpot(location);
      return [id, await followDocument(admin, id, record.stored && record.head.each ? 0 : place)] as const;
    });
  return new Map<string | undefined, Awaited<(typeof followed)[number]>[1]>(await Promise.all(followed));
}

/** Its own `items` are the further ones that a retry split it into: `most` of them, after number `after`. */
export async function traceItem(traces: TraceReader, id: string, after: number, most: number): Promise<Trace> {
  const journey = await journeyOf(traces, id);
  const { deaths, passages } = journey;
  const last = passages.at(-1);
  const parts = await itemsOf(traces, await readingsOf(traces, id, deaths), Math.max(after, 1), most);
  const facts = last ? traces.origin(last.bulk, last.ordinal).message : allLetters(deaths)[0]?.details.message;
  const index = last ? indexOfItem(last.bulk.contents.index, last.ordinal) : (deaths.letter?.details.index ?? []);
  const locations = passages.flatMap(({ legs }) => legs.flatMap((leg) => leg.locations));
  const received = facts ? [{ at: facts.receivedAt, event: 'received', detail: facts.source }] : [];
  const [fate, answers] = [fateOf(id, journey), await answersTo(traces, journey)];
  const answerEvents = [...answers.values()].flatMap((answer) => answer?.events ?? []);
  return {
    kind: 'item',
    id,
    route: traces.admin.route.name,
    ...fate,
    deliveries: fate.deliveries?.map((way) => ({ ...way, acknowledgement: answers.get(way.batch)?.acknowledgement })),
    events: inOrder([...received, ...passages.flatMap(passageEvents), ...deathEvents(deaths), ...answerEvents]),
    messages: [id.slice(0, id.indexOf('.'))],
    items: parts.entries.map(({ bulk, ordinal }) => traces.origin(bulk, ordinal).id),
    next: parts.next,
    bulks: passages.map(({ bulk }) => bulk.id),
    // Where it is now comes first.
    batches: [...new Set([...locations.map(idOfSpot).reverse(), ...locations.flatMap(replaysOf)])],
    message: facts && messageView(facts),
    dead: deaths.letter && letterView(deaths.letter),
    index: index.length > 0 ? indexView(index) : undefined,
  };
}
