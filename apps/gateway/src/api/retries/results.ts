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

export interface RetryResult {
  state: (typeof STATES)[number];
  /** Asked of one result for each answer, as it may take further reads. */
  cause?: () => Promise<string | undefined> | string | undefined;
  /** It is pending, and may be about to move on. */
  isMoving?: boolean;
}

const MOVING: RetryResult = { state: 'pending', isMoving: true };
const LASTING_WAITS: Batch['waitsFor'][] = ['pause', 'worker', 'configuration', 'predecessor', 'retry-after', 'outage'];

function worse(a: RetryResult | undefined, b: RetryResult): RetryResult {
  return a && STATES.indexOf(a.state) <= STATES.indexOf(b.state) ? a : b;
}

/** For one look. `untilMs` is when the last look will be. */
export class RetryResultReader {
  private readonly describer: BatchDescriber;
  private readonly waits = new Map<string, Promise<RetryResult>>();
  private itemsLeft = MOST_ITEMS;

  constructor(
    private readonly traces: TraceReader,
    private readonly untilMs: number,
  ) {
    this.describer = new BatchDescriber(traces);
  }

  /** One for each letter of these intakes, as far as the bound allows. */
  async ofLetters(intakes: readonly string[]): Promise<RetryResult[]> {
    const results: RetryResult[] = [];
    for (const id of intakes) {
      const view = this.itemsLeft > 0 ? await this.traces.intakes.get(id) : undefined;
      if (view) results.push(...(await this.ofIntake(view)));
    }
    return results;
  }

  ofBatches(ids: readonly string[]): Promise<RetryResult[]> {
    return Promise.all(ids.map((id) => this.ofBatch(id)));
  }

  private async ofIntake({ id, intake, entries }: IntakeView): Promise<RetryResult[]> {
    const results = new Array<RetryResult | undefined>(intake.count).fill(undefined);
    const note = (place: number, result: RetryResult) => (results[place] = worse(results[place], result));
    let unread = { from: 0, result: MOVING };
    for (let at = 0; at < intake.assigned; at++) {
      const bulk = this.itemsLeft > 0 && (await this.traces.bulks.get(bulkId(this.traces.admin.route.name, id, at)));
      if (!bulk || !bulk.trace) {
        unread = { ...unread, result: { state: 'unknown' } };
        break;
      }
      this.itemsLeft -= bulk.ns.length + bulk.trace.deadMessages.length;
      for (const place of bulk.trace.deadMessages) note(place, this.death(((entries as Retry[])[place] as Retry).id));
      const dead = new Set(bulk.trace.dead);
      const ofItems = bulk.ns.map(async (_, ordinal) =>
        dead.has(ordinal) ? this.death(this.traces.origin(bulk, ordinal).id) : this.ofItem({ bulk, ordinal }),
      );
      for (const [ordinal, result] of (await Promise.all(ofItems)).entries())
        note(bulk.messages[ordinal] as number, result);
      unread.from = bulk.contents.to.message;
    }
    const isRead = intake.state === 'split' && intake.assigned === intake.committed && unread.result === MOVING;
    if (!isRead) for (let place = unread.from; place < intake.count; place++) note(place, unread.result);
    return results.map((result) => result ?? { state: 'dropped' });
  }

  private async ofItem(item: ItemInBulk): Promise<RetryResult> {
    let result: RetryResult = { state: 'dropped' };
    for (const { locations, end } of await deliveriesOf(this.traces, item)) {
      const location = locations.at(-1);
      if (end === 'purged') result = worse(result, { state: 'unknown' });
      else if (!location) continue;
      else if (diedAt(location)) return this.death(this.traces.origin(item.bulk, item.ordinal).id);
      else if (location.place < (location.record.stored?.done ?? 0)) result = worse(result, { state: 'delivered' });
      else result = worse(result, await this.ofUnfinished(location));
    }
    return result;
  }

  private async ofBatch(id: string): Promise<RetryResult> {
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

  private ofUnfinished({ record }: BatchLocation): Promise<RetryResult> {
    const { id } = record.head;
    if (!this.waits.has(id)) this.waits.set(id, this.readUnfinished({ record }));
    return this.waits.get(id) as Promise<RetryResult>;
  }

  private async readUnfinished({ record }: BatchLocation): Promise<RetryResult> {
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

  private death(id: string): RetryResult {
    return { state: 'dead', cause: async () => (await readDeaths(this.traces.admin, id)).letter?.details.error };
  }
}
