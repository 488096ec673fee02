import { bytesOfRows, DeadPlaces, deliveryId, rowsByBlob, type Layout } from '#batching';
import type { Delivery } from '#connectors';
import { itemId, MiB } from '#core';
import type { ItemResult } from '#mapping';
import {
  eventText,
  RequestUpdates,
  type AttemptEvent,
  type BatchEvent,
  type Claimed,
  type RouteStore,
  type Settlement,
} from '#store';
import { lettersOf, type DeadItem } from './dead-letters';
import { rowsToGiveUp } from './lost-rows';
import { halvesOf, restOfRun } from './parts';

/** How much of a skipped batch becomes dead letters in one step. */
const SKIP_ITEMS = 400;
const SKIP_BYTES = 4 * MiB;

/** Gathers the outcomes of a batch's items, from its front, into a settlement. */
export class SettlementBuilder {
  readonly settlement: Settlement;
  /** The items that have had an outcome in this attempt. */
  settled = 0;
  /** The call or calls that it settles. It becomes the first of its events. */
  attempt?: AttemptEvent;
  private readonly progress = { delivered: 0, dead: 0, cancelled: 0, bytes: 0 };
  private readonly deadItems: DeadItem[] = [];
  /** Those of earlier attempts too. */
  private readonly deadPlaces: DeadPlaces;
  private readonly requests = new RequestUpdates();

  constructor(
    private readonly store: RouteStore,
    private readonly claimed: Claimed,
    private readonly layout: Layout,
  ) {
    this.settlement = { id: claimed.head.id, step: 'continue', events: [] };
    this.deadPlaces = new DeadPlaces(claimed.stored.deadPlaces);
  }

  /** The place in the batch of the first item without an outcome. */
  private get place(): number {
    return this.claimed.stored.done + this.settled;
  }

  private note(event: BatchEvent): void {
    this.settlement.events?.push(eventText(event));
  }

  /** A delivery has arrived, and there is nothing to read in the answer. A caller gets a receipt. */
  delivered(delivery: Delivery, bytes: number, name: string | undefined): void {
    const { members } = this.claimed.head;
    if (name !== undefined) this.noteFile(delivery.id, name);
    for (const [request, n] of members?.slice(this.place, this.place + delivery.count) ?? []) {
      const receipt = { id: itemId(request, n), state: 'delivered', batch: delivery.id, name };
      this.requests.tell(request, [n, 200, JSON.stringify(receipt)]).left--;
    }
    this.advance('delivered', delivery.count, bytes);
  }

  answered(results: ItemResult[], bytes: number): void {
    for (const result of results) {
      if (!result.ok) {
        this.markDead(1, 0, `the receiver did not accept it: ${result.error}`, 422);
        if (this.attempt) this.attempt.rejected = (this.attempt.rejected ?? 0) + 1;
      } else {
        if (result.replyError === undefined) this.tell(200, result.reply ?? 'null');
        else this.tell(502, `it was delivered, but ${result.replyError}`);
        this.advance('delivered', 1, 0);
      }
    }
    this.progress.bytes += bytes;
  }

  markDead(count: number, bytes: number, error: string, status: 422 | 502, toCaller = error): void {
    for (let left = count; left > 0; left--) {
      this.deadItems.push({ place: this.place, error });
      this.deadPlaces.add(this.place);
      this.tell(status, toCaller);
      this.advance('dead', 1, 0);
    }
    this.progress.bytes += bytes;
  }

  /** What a caller is told of its request if it times out. */
  noteForCallers(failure: string): void {
    for (const [request] of this.claimed.head.members ?? []) this.requests.of(request).failure = failure;
  }

  /** Ends the attempt. What is left of a run goes on at once. */
  async conclude(): Promise<Settlement> {
    const { head, stored } = this.claimed;
    if (this.place < head.count) return this.close('continue');
    if (this.progress.cancelled > 0) return this.finish('cancelled');
    return this.finish(stored.skip || this.deadPlaces.count === head.count ? 'dead' : 'delivered');
  }

  cancel(): Promise<Settlement> {
    const { members = [], count, bytes } = this.claimed.head;
    for (const [request] of members) this.requests.of(request).left--;
    this.note({ event: 'cancelled' });
    this.advance('cancelled', count, bytes);
    return this.conclude();
  }

  async skip(error: string, toCaller: string): Promise<Settlement> {
    const { head } = this.claimed;
    const { payloads } = this.store;
    let bytes = 0;
    const next = await rowsToGiveUp(payloads, head, this.place, SKIP_ITEMS);
    const rows = next.filter((row, at) => (bytes += row.bytes + row.noteBytes) <= SKIP_BYTES || at === 0);
    this.settlement.deliveries = head.each ? rows.map((_, at) => deliveryId(head, this.place + at)) : [head.id];
    this.markDead(rows.length, bytesOfRows(rows), error, 422, toCaller);
    return this.conclude();
  }

  async halve(): Promise<Settlement> {
    this.settlement.children = await halvesOf(this.store.payloads, this.claimed, this.layout);
    // Consecutive refusals can only be counted if the halves go one at a time. Reply destinations skip that delay.
    this.settlement.inTurn = !this.layout.reply;
    return this.finish('replaced');
  }

  /** In a run, only the next `count` items are held. */
  hold(cause: string, count = 1): Promise<Settlement> {
    const event: BatchEvent = { event: 'held', cause };
    const isRest = count > 1 && this.place + count >= this.claimed.head.count;
    if (this.isInRun && !isRest) {
      // The part that is held has no attempt of its own to tell the receiver's answer.
      const { error = '' } = this.settlement;
      if (!cause.includes(error)) event.cause = `${cause}: ${error}`;
      return this.splitOff({ held: true, event: eventText(event) }, count);
    }
    this.note(event);
    return this.close('hold');
  }

  retry(delayMs: number, failures: number): Promise<Settlement> {
    if (this.isInRun && failures > 0) return this.splitOff({ delayMs, failures });
    this.settlement.delayMs = delayMs;
    return this.close('retry');
  }

  private get isInRun(): boolean {
    const { each, count } = this.claimed.head;
    return each === true && count > 1;
  }

  /** Gives the next items of a run their own batch, so that their hold or retry does not apply to the rest. */
  private async splitOff(holdOrRetry: Parameters<typeof restOfRun>[4], count = 1): Promise<Settlement> {
    this.settlement.children = await restOfRun(
      this.store.payloads,
      this.claimed,
      this.layout,
      this.place,
      holdOrRetry,
      count,
    );
    return this.finish('replaced');
  }

  private noteFile(id: string, name: string): void {
    const { settlement, attempt } = this;
    (settlement.deliveries ??= []).push(id);
    (settlement.fileNames ??= []).push(name);
    if (this.isInRun) (settlement.files ??= { first: this.place, names: [] }).names.push(name);
    else if (attempt) attempt.name = name;
  }

  private tell(status: 200 | 422 | 502, text: string): void {
    const member = this.claimed.head.members?.[this.place];
    if (member) this.requests.tell(member[0], [member[1], status, text]).left--;
  }

  private advance(outcome: 'delivered' | 'dead' | 'cancelled', count: number, bytes: number): void {
    this.progress[outcome] += count;
    this.progress.bytes += bytes;
    this.settled += count;
  }

  private finish(state: Settlement['state']): Promise<Settlement> {
    const { ranges, pages } = this.claimed.head;
    Object.assign(this.settlement, { state, releases: rowsByBlob(ranges), paged: pages > 0 });
    return this.close('finish');
  }

  private async close(step: Settlement['step']): Promise<Settlement> {
    const { settlement, claimed } = this;
    settlement.step = step;
    if (this.attempt) settlement.events?.unshift(eventText(this.attempt));
    if (this.settled > 0) settlement.progress = this.progress;
    if (claimed.head.members) settlement.requests = this.requests.list();
    if (this.deadItems.length > 0) {
      settlement.deadPlaces = String(this.deadPlaces);
      Object.assign(settlement, await lettersOf(this.store, claimed, this.layout, this.deadItems));
    }
    return settlement;
  }
}
