// Counts what became of messages' items, which have no records of their own. Items are counted from their bulks, dead ones
// from `deaths:<intake>`, and pending ones from the batches of the bulks that are still needed. The rest are delivered.

import type { Position } from '#batching';
import { bulkId, isItemId, parseId } from '#core';
import { finalLetter, readDeathsOfEach, type Deaths } from '../operating/dead-letters';
import type { BulkRecord, TraceReader } from '../operating/trace-reader';
import type { IntakeView, Retry } from '../splitting/intakes';
import { countsOfBulk, workOfBulk, type BulkCounts } from './bulk-counts';
import { IntakeDeaths } from './deaths';
import { CANCELLED, DIED, DISCARDED, HELD, PENDING, statesOfItems } from './item-states';
import { readHeldRows, type HeldRows } from './unfinished';

/** In items, as `workOfBulk` counts. Beyond this, large bulks are no longer followed into their batches. */
const MOST_EXACT_WORK = 45_000;
const WORK_OF_A_BATCH = 40;
const WORK_OF_A_LETTER = 20;

/** `held` is a part of `pending`, and `discarded` of `dead`. A message that is dead as a whole counts as one of `dead`. */
export interface Tally {
  items: number;
  delivered: number;
  dead: number;
  discarded: number;
  pending: number;
  held: number;
  /** By `drop`, as duplicates, or because their caller had gone. */
  dropped: number;
  /** It is dead as a whole. */
  unreadable?: true;
  /** It has not been read to its end, so it may have more items. */
  unsplit?: true;
  /** Some of its history is purged, or there was too much to follow every item. */
  approximate?: true;
  bulks: string[];
}

/** One reading of a message or of a dead item, without its dead letters. */
interface ReadingTally extends Omit<Tally, 'delivered' | 'dead' | 'unreadable'> {
  /** By id, whether it is held: pending items that have died once, and so may be dead, or be counted in a retry too. */
  doubtful: [id: string, isHeld: boolean][];
  isPurged?: true;
}

type Tallies = Map<number, ReadingTally>;

/** Counts for one answer, and keeps track of the work that this has taken. */
export class MessageCounter {
  work = 0;
  /** The part of `work` that an estimate could have saved. */
  private exactWork = 0;
  private heldRows?: Promise<HeldRows>;

  constructor(private readonly traces: TraceReader) {}

  held(): Promise<HeldRows> {
    return (this.heldRows ??= readHeldRows(this.traces.admin));
  }

  /** For some messages of an intake, by place. Those whose history is purged are left out. */
  async count(view: IntakeView, places: number[], deaths: IntakeDeaths): Promise<Map<number, Tally>> {
    const readings = await this.countReadings(view, places, deaths);
    await Promise.all(deaths.retries.map((retry) => this.addRetry(retry, view.id, readings)));
    // An item that has died meanwhile would look delivered.
    const later = await IntakeDeaths.read(this.traces.admin.routeKeys, view.id);
    const tallies = new Map<number, Tally>();
    for (const [place, { doubtful, isPurged, ...reading }] of readings) {
      const known = later.letters(place) > deaths.letters(place) ? later : deaths;
      const letters = known.letters(place);
      if (isPurged && reading.items + letters === 0) continue;
      const tally: Tally = {
        ...reading,
        delivered: 0,
        dead: letters + reading.discarded,
        discarded: known.discardedLetters(place) + reading.discarded,
        unreadable: known.isUnreadable(place) || undefined,
        approximate: reading.approximate ?? isPurged,
      };
      if (doubtful.length > 0) await this.addDoubtful(tally, doubtful);
      const rest = Math.max(0, tally.items - tally.dropped - tally.dead + (tally.unreadable ? 1 : 0));
      tally.pending = Math.min(tally.pending, rest);
      tally.held = Math.min(tally.held, tally.pending);
      tally.delivered = rest - tally.pending;
      tallies.set(place, tally);
    }
    return tallies;
  }

  private mayDo(work: number): boolean {
    if (this.exactWork + work > MOST_EXACT_WORK) return false;
    this.exactWork += work;
    this.work += work;
    return true;
  }

  private async addDoubtful(tally: Tally, doubtful: ReadingTally['doubtful']): Promise<void> {
    const held = new Set(doubtful.flatMap(([id, isHeld]) => (isHeld ? id : [])));
    let ids = [...new Set(doubtful.map(([id]) => id))];
    if (tally.dead > 0 && this.mayDo(ids.length * WORK_OF_A_LETTER)) {
      const deaths = await readDeathsOfEach(this.traces.admin, ids);
      ids = ids.filter((_, at) => !finalLetter(deaths[at] as Deaths));
    } else if (tally.dead > 0) tally.approximate = true;
    tally.pending += ids.length;
    tally.held += ids.filter((id) => held.has(id)).length;
  }

  /** Adds what came of the retried letters to the messages that they are from. */
  private async addRetry(id: string, intake: string, readings: Tallies): Promise<void> {
    const { routeKeys } = this.traces.admin;
    const count = (await routeKeys.read<IntakeView['intake']>(`intake:${id}`))?.count;
    if (count === undefined) return;
    if (!this.mayDo(count * WORK_OF_A_LETTER)) return readings.forEach((reading) => (reading.approximate = true));
    const view = await this.traces.intakes.get(id);
    if (!view) return;
    const entries = view.entries as Retry[];
    const owners = entries.map(({ details }) => {
      const { stamp, place = 0 } = parseId(details.message.id) ?? {};
      return stamp === intake ? readings.get(place) : undefined;
    });
    const places = [...owners.keys()].filter((place) => owners[place]);
    for (const [place, retry] of await this.countReadings(view, places, await IntakeDeaths.read(routeKeys, id))) {
      const [owner, { id: letter, destinations }] = [owners[place] as ReadingTally, entries[place] as Retry];
      // An item that is read again has been counted.
      owner.items += isItemId(letter) ? Math.max(0, retry.items - 1) : retry.items;
      for (const name of ['pending', 'held', 'discarded'] as const) owner[name] += retry[name];
      // One that was retried for some destinations has gone to the others.
      if (!destinations) owner.dropped += retry.dropped;
      owner.doubtful.push(...retry.doubtful);
      owner.bulks.push(...retry.bulks);
      owner.approximate ??= retry.approximate;
      if (retry.unsplit && isItemId(letter)) owner.doubtful.push([letter, false]);
      else owner.unsplit ??= retry.unsplit;
    }
  }

  private async countReadings(view: IntakeView, places: number[], deaths: IntakeDeaths): Promise<Tallies> {
    const { id, intake } = view;
    const { routeKeys } = this.traces.admin;
    const tallies: Tallies = new Map();
    let [lowest, highest] = [Infinity, -1];
    for (const place of places) {
      const unsplit = intake.position.message <= place || undefined;
      tallies.set(place, { items: 0, pending: 0, held: 0, dropped: 0, discarded: 0, unsplit, bulks: [], doubtful: [] });
      [lowest, highest] = [Math.min(lowest, place), Math.max(highest, place)];
    }
    if (places.length === 0 || intake.committed === 0) return tallies;
    const [starts, stored] = await Promise.all([
      intake.committed > 1 ? this.traces.starts.get(id) : [{ message: 0, n: 0 }],
      routeKeys.command<Record<string, string>>('hgetall', `counts:${id}`),
    ]);
    const bulks = starts.slice(0, intake.committed).flatMap((from, ordinal) => {
      const to = (ordinal + 1 < intake.committed && starts[ordinal + 1]) || intake.position;
      const last = to.n > 0 ? to.message : Math.max(from.message, to.message - 1);
      if (from.message > highest || last < lowest) return [];
      const counts = stored[ordinal] === undefined ? undefined : (JSON.parse(stored[ordinal]) as BulkCounts);
      return { id: bulkId(routeKeys.route, id, ordinal), ordinal, from, to, last, counts };
    });
    const found = await Promise.all(
      bulks.map(async (bulk) => bulk.counts ?? this.countsOf(bulk.id, bulk.ordinal < intake.assigned, bulk)),
    );
    const refs = await this.refsOf(found);

    await Promise.all(
      bulks.map(async ({ id: bulk, ordinal, from, last }, at) => {
        const counts = found[at];
        for (let place = Math.max(from.message, lowest); place <= Math.min(last, highest); place++) {
          const tally = tallies.get(place);
          if (tally && counts) tally.bulks.push(bulk);
          else if (tally) tally.isPurged = true;
        }
        const own = counts?.messages.filter(([place]) => tallies.has(place)) ?? [];
        for (const [place, items, dropped] of own) {
          const tally = tallies.get(place) as ReadingTally;
          tally.items += items;
          tally.dropped += dropped;
          if (ordinal >= intake.assigned) tally.pending += items - dropped;
        }
        if (!counts || own.length === 0 || ordinal >= intake.assigned) return;

        const [needed, discarded] = [refs[at] as number, deaths.discardedRows(ordinal)];
        // Only a request can be cancelled.
        if (needed + discarded === 0 && !intake.requests) return;
        if (stored[ordinal] === undefined || this.mayDo(counts.work)) return this.follow(bulk, tallies);
        const held = (await this.held()).byBulk.get(bulk) ?? 0;
        estimate(counts, { needed, held, discarded }, tallies, deaths);
      }),
    );
    return tallies;
  }

  /** For a bulk without stored counts. Nothing if it is purged. */
  private async countsOf(
    id: string,
    isAssigned: boolean,
    { from, to }: { from: Position; to: Position },
  ): Promise<BulkCounts | undefined> {
    if (!isAssigned && from.message === to.message)
      return { rows: 0, work: 0, messages: [[from.message, to.n - from.n, 0, 0]] };
    const bulk = await this.traces.bulks.get(id);
    if (!bulk) return undefined;
    this.work += workOfBulk(bulk.ns.length, bulk.contents.index.length);
    return countsOfBulk(bulk.contents);
  }

  /** How many rows and letters need each bulk's blob. A trace of store format 1 does not name its blob. */
  private async refsOf(bulks: (BulkCounts | undefined)[]): Promise<number[]> {
    const keys = bulks.flatMap((counts) => (counts?.blob ? `blob:${counts.blob}` : []));
    const texts = keys.length > 0 ? await this.traces.admin.onKeys<(string | null)[]>('mget', keys) : [];
    let next = 0;
    return bulks.map((counts) =>
      counts?.blob ? (JSON.parse(texts[next++] ?? '{"refs":0}') as { refs: number }).refs : (counts?.rows ?? 0),
    );
  }

  /** Follows a bulk's items into their batches. */
  private async follow(id: string, tallies: Tallies): Promise<void> {
    const bulk = await this.traces.bulks.get(id);
    if (!bulk?.trace) return;
    this.work += bulk.trace.placements.length * WORK_OF_A_BATCH;
    const states = await statesOfItems(this.traces, bulk, (place) => tallies.has(place));
    states.forEach((state, ordinal) => {
      const tally = tallies.get(bulk.messages[ordinal] as number);
      if (tally) this.addItem(tally, state, bulk, ordinal);
    });
  }

  private addItem(tally: ReadingTally, state: number, bulk: BulkRecord, ordinal: number): void {
    if (state & DISCARDED) tally.discarded += state & DIED ? 0 : 1;
    else if (!(state & (PENDING | HELD))) tally.dropped += state & CANCELLED && !(state & DIED) ? 1 : 0;
    else if (state & DIED || bulk.view.intake.kind === 'retry')
      tally.doubtful.push([this.traces.origin(bulk, ordinal).id, !!(state & HELD)]);
    else {
      tally.pending++;
      if (state & HELD) tally.held++;
    }
  }
}

/** Takes a bulk's rows for items. That is right while all of them wait, or if each item of its one message has one row. */
function estimate(
  { rows, messages }: BulkCounts,
  { needed, held, discarded }: Record<'needed' | 'held' | 'discarded', number>,
  tallies: Tallies,
  deaths: IntakeDeaths,
): void {
  const kept = messages.reduce((sum, [, items, dropped, dead]) => sum + items - dropped - dead, 0);
  const isOneForOne = messages.length === 1 && rows === kept;
  const allWait = needed === rows && held + discarded === 0;
  for (const [place, items, dropped, dead] of messages) {
    const tally = tallies.get(place);
    if (!tally) continue;
    const share = (count: number) =>
      Math.ceil(Math.min(1, count / Math.max(1, kept)) * (items - dropped - dead) - 1e-6);
    tally.pending += share(needed);
    tally.held += share(held);
    tally.discarded += share(discarded);
    if (!(isOneForOne || allWait) || deaths.letters(place) > 0) tally.approximate = true;
  }
}
