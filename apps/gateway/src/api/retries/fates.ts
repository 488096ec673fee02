// What has become of the dead letters and batches of a retry, as of now.

import { DeadPlaces } from '#batching';
import { bulkId } from '#core';
import {
  deliveriesOf,
  membersOf,
  readDeaths,
  troubleOf,
  type BatchLocation,
  type IntakeView,
  type ItemInBulk,
  type Retry,
  type SealedRecord,
  type TraceReader,
} from '#store';
import { BatchDescriber } from '../batch-descriptions';
import type { Batch } from '../schemas';
import { diedAt } from '../views';

/** Bounds the work of one look. A retried message may hold millions. */
const MOST_ITEMS = 10_000;

/** Whatever has several parts or destinations has the first of these that any of them has. */
export const STATES = ['dead', 'held', 'failed', 'unknown', 'pending', 'delivered', 'dropped'] as const;

export interface Fate {
  state: (typeof STATES)[number];
  /** Asked of one fate for each answer, as it may take further reads. */
  cause?: () => Promise<string | undefined> | string | undefined;
  /** It is pending, and may be about to move on. */
  isMoving?: boolean;
}

const MOVING: Fate = { state: 'pending', isMoving: true };
const LASTING_WAITS: Batch['waitsFor'][] = ['pause', 'worker', 'configuration', 'predecessor', 'retry-after', 'outage'];

function worse(a: Fate | undefined, b: Fate): Fate {
  return a && STATES.indexOf(a.state) <= STATES.indexOf(b.state) ? a : b;
}

/** For one look. `untilMs` is when the last look will be. */
export class FateReader {
  private readonly describer: BatchDescriber;
  private readonly waits = new Map<string, Promise<Fate>>();
  private itemsLeft = MOST_ITEMS;

  constructor(
    private readonly traces: TraceReader,
    private readonly untilMs: number,
  ) {
    this.describer = new BatchDescriber(traces);
  }

  /** One for each letter of these intakes, as far as the bound allows. */
  async ofLetters(intakes: readonly string[]): Promise<Fate[]> {
    const fates: Fate[] = [];
    for (const id of intakes) {
      const view = this.itemsLeft > 0 ? await this.traces.intakes.get(id) : undefined;
      if (view) fates.push(...(await this.ofIntake(view)));
    }
    return fates;
  }

  ofBatches(ids: readonly string[]): Promise<Fate[]> {
    return Promise.all(ids.map((id) => this.ofBatch(id)));
  }

  private async ofIntake({ id, intake, entries }: IntakeView): Promise<Fate[]> {
    const fates = new Array<Fate | undefined>(intake.count).fill(undefined);
    const note = (place: number, fate: Fate) => (fates[place] = worse(fates[place], fate));
    let unread = { from: 0, fate: MOVING };
    for (let at = 0; at < intake.assigned; at++) {
      const bulk = this.itemsLeft > 0 && (await this.traces.bulks.get(bulkId(this.traces.admin.route.name, id, at)));
      if (!bulk || !bulk.trace) {
        unread = { ...unread, fate: { state: 'unknown' } };
        break;
      }
      this.itemsLeft -= bulk.ns.length + bulk.trace.deadMessages.length;
      for (const place of bulk.trace.deadMessages) note(place, this.death(((entries as Retry[])[place] as Retry).id));
      const dead = new Set(bulk.trace.dead);
      const ofItems = bulk.ns.map(async (_, ordinal) =>
        dead.has(ordinal) ? this.death(this.traces.origin(bulk, ordinal).id) : this.ofItem({ bulk, ordinal }),
      );
      for (const [ordinal, fate] of (await Promise.all(ofItems)).entries())
        note(bulk.messages[ordinal] as number, fate);
      unread.from = bulk.contents.to.message;
    }
    const isRead = intake.state === 'split' && intake.assigned === intake.committed && unread.fate === MOVING;
    if (!isRead) for (let place = unread.from; place < intake.count; place++) note(place, unread.fate);
    return fates.map((fate) => fate ?? { state: 'dropped' });
  }

  private async ofItem(item: ItemInBulk): Promise<Fate> {
    let fate: Fate = { state: 'dropped' };
    for (const { locations, end } of await deliveriesOf(this.traces, item)) {
      const location = locations.at(-1);
      if (end === 'purged') fate = worse(fate, { state: 'unknown' });
      else if (!location) continue;
      else if (diedAt(location)) return this.death(this.traces.origin(item.bulk, item.ordinal).id);
      else if (location.place < (location.record.stored?.done ?? 0)) fate = worse(fate, { state: 'delivered' });
      else fate = worse(fate, await this.ofUnfinished(location));
    }
    return fate;
  }

  private async ofBatch(id: string): Promise<Fate> {
    const record = (await this.traces.batches.get(id)) as SealedRecord | undefined;
    if (!record) return { state: 'unknown' };
    const { state, children = [], deadPlaces } = record.stored;
    if (state === 'pending' || state === 'held') return this.ofUnfinished({ record });
    const [firstDead] = new DeadPlaces(deadPlaces);
    if (firstDead === undefined)
      return (await this.ofBatches(children)).reduce(worse, {
        state: state === 'delivered' ? state : 'dropped',
      });
    const cause = async () => {
      const [item] = (await membersOf(this.traces, record, firstDead, 1)).members;
      return item && this.death(item.id).cause?.();
    };
    return { state: 'dead', cause };
  }

  private ofUnfinished({ record }: BatchLocation): Promise<Fate> {
    const { id } = record.head;
    if (!this.waits.has(id)) this.waits.set(id, this.readUnfinished({ record }));
    return this.waits.get(id) as Promise<Fate>;
  }

  private async readUnfinished({ record }: BatchLocation): Promise<Fate> {
    if (!record.stored) {
      const isMoving = (record.head.deadline?.atMs ?? Infinity) < this.untilMs;
      return { state: 'pending', isMoving, cause: () => 'The batch is still open.' };
    }
    const { stored } = record;
    if (stored.state === 'held') return { state: 'held', cause: () => troubleOf(stored) };
    if (stored.failures && !stored.claim && !stored.tryNow) return { state: 'failed', cause: () => stored.error };
    const { waitsFor, cause } = await this.describer.waitOf(record);
    const ahead = record.behind ? (await this.traces.batches.get(record.behind))?.stored : undefined;
    const isBlocked = ahead?.state === 'held' || ahead?.notBeforeMs !== undefined;
    const isMoving = !isBlocked && !LASTING_WAITS.includes(waitsFor);
    return { state: 'pending', isMoving, cause: () => cause };
  }

  private death(id: string): Fate {
    return { state: 'dead', cause: async () => (await readDeaths(this.traces.admin, id)).letter?.details.error };
  }
}
