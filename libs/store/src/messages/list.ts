// The list of a route's messages. An index gives the intakes that may hold what is asked for, and each is then counted.

import { parseId, stampOf, type MessageFacts } from '#core';
import { cursorParts, purged, unknown, type Page, type Paging, type RouteAdmin } from '../operating/route-admin';
import type { TraceReader } from '../operating/trace-reader';
import { describeMessage, type Intake, type IntakeView } from '../splitting/intakes';
import { IntakeDeaths } from './deaths';
import { filesStartingWith, NamePattern } from './file-index';
import { MessageCounter, type Tally } from './tally';
import { stampOfId, unfinishedIntakes } from './unfinished';

const INTAKES_AT_ONCE = 25;
const MESSAGES_AT_ONCE = 4000;
/** With more files than this that start with a name, they are found by looking at every intake. */
const MOST_NAMES = 5000;
/** In items, as `workOfBulk` counts. A page ends early once it has taken this much. */
const MOST_WORK = 140_000;
const WORK_OF_AN_INTAKE = 500;
const WORK_OF_A_MESSAGE = 5;
const LAST_STAMP = 'zzzzzzzzzz';
const LAST_PLACE = 999_999_999;

export type MessageState = 'dead' | 'held' | 'pending' | 'delivered' | 'dropped' | 'empty';

export interface MessageFilter {
  /** In milliseconds. `to` is not part of the range. */
  from?: number;
  to?: number;
  source?: string;
  name?: string;
  state?: MessageState;
}

export interface ListedMessage extends Tally {
  facts: MessageFacts;
  state: MessageState;
  /** Of a file from a mailbox. */
  sizeBytes?: number;
}

/** A message has the first of these states that it meets, and a filter finds it under each. */
const MEETS: Record<MessageState, (tally: Tally) => boolean> = {
  dead: ({ dead }) => dead > 0,
  held: ({ held }) => held > 0,
  pending: ({ pending, unsplit }) => pending > 0 || !!unsplit,
  delivered: ({ delivered, dead, pending, unsplit }) => delivered > 0 && dead + pending === 0 && !unsplit,
  dropped: ({ dropped }) => dropped > 0,
  empty: ({ items, dead, unsplit }) => items + dead === 0 && !unsplit,
};

function listed(route: string, view: IntakeView, place: number, tally: Tally): ListedMessage {
  const state = (Object.keys(MEETS) as MessageState[]).find((one) => MEETS[one](tally)) ?? 'empty';
  const entry = view.entries?.[place];
  const sizeBytes = entry && 'sizeBytes' in entry ? entry.sizeBytes : undefined;
  const bulks = tally.items > 0 ? [...new Set(tally.bulks)] : [];
  return { ...tally, bulks, state, sizeBytes, facts: describeMessage(route, view, place).facts };
}

/** Gives up to `INTAKES_AT_ONCE` intakes, newest first, from `newest` on. Nothing at the end. */
type Candidates = (newest: string) => Promise<string[]>;

function inList({ routeKeys }: RouteAdmin, list: string): Candidates {
  return async (newest) => {
    const range = [`[${list} ${newest}`, `[${list} `, 'BYLEX', 'REV', 'LIMIT', 0, INTAKES_AT_ONCE];
    return (await routeKeys.command<string[]>('zrange', 'intakes', range)).map((member) => member.slice(-10));
  };
}

function among(stamps: string[]): Candidates {
  const sorted = [...new Set(stamps)].sort().reverse();
  return (newest) => Promise.resolve(sorted.filter((stamp) => stamp <= newest).slice(0, INTAKES_AT_ONCE));
}

async function withName(admin: RouteAdmin, { start, isExact }: NamePattern): Promise<Candidates | undefined> {
  if (isExact) {
    return async (newest) => {
      const files = await filesStartingWith(admin, 'received', start, INTAKES_AT_ONCE, { upTo: `${start}m${newest}` });
      return [...new Set(files.map(({ id }) => stampOfId(id)))];
    };
  }
  const files = await filesStartingWith(admin, 'received', start, MOST_NAMES + 1);
  return files.length > MOST_NAMES ? undefined : among(files.map(({ id }) => stampOfId(id)));
}

/** Adds the intakes that the letters of retries came from. */
async function withOrigins(admin: RouteAdmin, stamps: string[]): Promise<Candidates> {
  const unique = [...new Set(stamps)];
  if (unique.length === 0) return among([]);
  const members = unique.map((stamp) => `all ${stamp}`);
  const scores = await admin.routeKeys.command<(string | null)[]>('zmscore', 'intakes', members);
  const retries = unique.flatMap((stamp, at) => (scores[at] === null ? `intake:${stamp}` : []));
  const records = retries.length > 0 ? await admin.onKeys<(string | null)[]>('mget', retries) : [];
  const origins = records.flatMap((text) => (JSON.parse(text ?? '{}') as Partial<Intake>).origins?.split(' ') ?? []);
  return among([...unique.filter((_, at) => scores[at] !== null), ...origins]);
}

async function inState(admin: RouteAdmin, counter: MessageCounter, state: MessageState | undefined) {
  if (state === 'dead' || state === 'dropped') return inList(admin, state);
  if (state !== 'pending' && state !== 'held') return undefined;
  const held = state === 'held' ? await counter.held() : undefined;
  const stamps = held?.isComplete ? [...held.byBulk.keys()].map(stampOfId) : await unfinishedIntakes(admin);
  return stamps && withOrigins(admin, stamps);
}

/** A page of the list while it is being filled. */
class Listing {
  private readonly entries: ListedMessage[] = [];
  private readonly counter: MessageCounter;
  private readonly pattern?: NamePattern;
  /** The next message to look at. */
  private cursor: { stamp: string; place: number };
  private readonly oldest: string;

  constructor(
    private readonly traces: TraceReader,
    private readonly filter: MessageFilter,
    private readonly paging: Paging,
  ) {
    const { from = 0, to, name } = filter;
    const stampAt = (us: number) => stampOf(Math.max(0, Math.min(us, parseInt(LAST_STAMP, 36))));
    const [stamp, place = LAST_PLACE] = cursorParts(paging.next, /^([0-9a-z]{10})-(\d{1,9})$/);
    this.cursor = { stamp: stamp ?? stampAt((to ?? Infinity) * 1000 - 1), place: Number(place) };
    this.oldest = stampAt(from * 1000);
    this.counter = new MessageCounter(traces);
    this.pattern = name === undefined ? undefined : new NamePattern(name);
  }

  async fill(): Promise<Page<ListedMessage>> {
    const { traces, counter, pattern, filter, entries } = this;
    const candidates =
      (pattern && (await withName(traces.admin, pattern))) ??
      (await inState(traces.admin, counter, filter.state)) ??
      inList(traces.admin, filter.source === undefined ? 'all' : `from:${filter.source}`);
    let stamps: string[] = [];
    for (;;) {
      stamps = stamps.filter((stamp) => stamp <= this.cursor.stamp);
      if (stamps.length === 0) stamps = (await candidates(this.cursor.stamp)).filter((stamp) => stamp >= this.oldest);
      if (stamps.length === 0) return { entries };
      if (entries.length === this.paging.limit || counter.work >= MOST_WORK)
        return { entries, next: `${this.cursor.stamp}-${this.cursor.place}` };
      await this.addFrom(stamps);
    }
  }

  /** Looks at the next messages of these intakes, as many as may fill the page, and moves the cursor past them. */
  private async addFrom(stamps: string[]): Promise<void> {
    const { traces, counter, entries, filter } = this;
    const room = this.paging.limit - entries.length;
    // Without a state, every message that is counted is listed.
    let left = filter.state ? MESSAGES_AT_ONCE : room;
    const views = await Promise.all(stamps.slice(0, left).map((stamp) => traces.intakes.get(stamp)));
    let before = 0;
    const taken = views.filter(
      (view) => (before += view?.intake.count ?? 0) - (view?.intake.count ?? 0) < MESSAGES_AT_ONCE,
    );
    const allDeaths = await Promise.all(
      taken.map((_, at) => IntakeDeaths.read(traces.admin.routeKeys, stamps[at] as string)),
    );
    const parts: { view: IntakeView; places: number[]; deaths: IntakeDeaths }[] = [];
    for (const [at, deaths] of allDeaths.entries()) {
      const [view, stamp] = [views[at], stamps[at] as string];
      const found = view ? this.placesIn(view, deaths) : [];
      const places = found.slice(0, left);
      counter.work += WORK_OF_AN_INTAKE + (view?.intake.count ?? 0) + places.length * WORK_OF_A_MESSAGE;
      if (view && places.length > 0) parts.push({ view, places, deaths });
      this.moveTo(stamp, found[left]);
      if ((left -= places.length) === 0) break;
    }

    const tallies = await Promise.all(parts.map(({ view, places, deaths }) => counter.count(view, places, deaths)));
    for (const [at, { view }] of parts.entries()) {
      for (const [place, tally] of tallies[at] ?? []) {
        if (filter.state && !MEETS[filter.state](tally)) continue;
        if (entries.length === this.paging.limit) return this.moveTo(view.id, place);
        entries.push(listed(traces.admin.route.name, view, place, tally));
      }
    }
  }

  /** Without `place`, to the intake before. */
  private moveTo(stamp: string, place: number | undefined): void {
    this.cursor =
      place === undefined ? { stamp: stampOf(parseInt(stamp, 36) - 1), place: LAST_PLACE } : { stamp, place };
  }

  /** Those from the cursor on that may meet the filter, newest first. */
  private placesIn({ id, intake, entries, names }: IntakeView, deaths: IntakeDeaths): number[] {
    const { source = intake.source, state } = this.filter;
    // Until its files are claimed, some may drop out, and the others would get other ids.
    if (intake.kind === 'retry' || intake.state === 'claiming' || intake.source !== source) return [];
    const needsLetters = state === 'dead' && !deaths.hasDiscardedRows && deaths.retries.length === 0;
    const places: number[] = [];
    for (
      let place = Math.min(intake.count - 1, id === this.cursor.stamp ? this.cursor.place : Infinity);
      place >= 0;
      place--
    ) {
      const entry = entries?.[place];
      const path = entry && 'path' in entry ? entry.path : names?.[place];
      if (this.pattern && (path === undefined || !this.pattern.matches(path))) continue;
      if (!needsLetters || deaths.letters(place) > 0) places.push(place);
    }
    return places;
  }
}

/** Newest first. A page may be short, or even empty, and still have a `next`. */
export function listMessages(traces: TraceReader, filter: MessageFilter, paging: Paging): Promise<Page<ListedMessage>> {
  return new Listing(traces, filter, paging).fill();
}

/** The intake that a message came in, and its place there. Refuses if that is unknown or purged. */
export async function findMessage(traces: TraceReader, id: string): Promise<{ view: IntakeView; place: number }> {
  const { stamp = '', place = 0 } = parseId(id) ?? {};
  const view = await traces.intakes.get(stamp);
  if (!view) throw await traces.admin.missing(id);
  if (view.intake.kind === 'retry' || place >= view.intake.count) throw unknown(id);
  return { view, place };
}

export async function readMessage(traces: TraceReader, id: string): Promise<ListedMessage> {
  const { view, place } = await findMessage(traces, id);
  const deaths = await IntakeDeaths.read(traces.admin.routeKeys, view.id);
  const tally = (await new MessageCounter(traces).count(view, [place], deaths)).get(place);
  if (!tally) throw purged(id);
  return listed(traces.admin.route.name, view, place, tally);
}
