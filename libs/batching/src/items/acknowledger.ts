import { isItemId } from '#core';
import { rejectionsOf, type Acknowledgement, type Packed, type Rendered } from '#formats';
import type { Output } from '#mapping';
import { writerOf, type Layout } from '../layout';
import type { Entry, Incoming } from './entry';
import type { RouteRules } from './route-rules';

/** Far above any standard's limit for the name of a partner. */
const MAX_KEY_LENGTH = 128;

/**
 * Collects the acknowledgements of one message, which follow its items. The same bytes give the same ones in the same
 * order, so a splitter that resumes among them skips a number of them.
 */
export class Acknowledger {
  /** By envelope, since only neighbours with the same one share a run or batch. */
  private readonly outputs = new Map<string, Output[]>();
  private interchanges = 0;
  /** How many of its first interchanges were acknowledged before the file grew. */
  readonly sentInterchanges: number;
  /** How many acknowledgements earlier readings of this dead message gave. */
  private readonly earlier: number;

  private constructor(
    private readonly rules: RouteRules,
    private readonly incoming: Incoming,
    private readonly destination: number,
  ) {
    this.sentInterchanges = incoming.sent?.interchanges ?? 0;
    this.earlier = incoming.retried?.acknowledgements ?? 0;
  }

  /** A dead item's envelope is not its sender's, who has had the answer for its whole group. */
  static of(rules: RouteRules, incoming: Incoming): Acknowledger | undefined {
    const destination = rules.acknowledgesTo;
    return destination === undefined || isItemId(incoming.origin)
      ? undefined
      : new Acknowledger(rules, incoming, destination);
  }

  /** How many the message has had, with those that were taken. */
  get count(): number {
    let count = this.earlier;
    for (const { length } of this.outputs.values()) count += length;
    return count;
  }

  /** Takes those of the next interchange. */
  take(acknowledgements: Iterable<Acknowledgement>): void {
    if (++this.interchanges <= this.sentInterchanges) return;
    const { destination, outputs } = this;
    const writer = writerOf(this.rules.layouts[destination] as Layout);
    for (const acknowledgement of acknowledgements) {
      const { data } = writer.renderAcknowledgement?.(acknowledgement) as Rendered;
      let alike = outputs.get(acknowledgement.envelope);
      if (!alike) outputs.set(acknowledgement.envelope, (alike = []));
      const { envelope } = alike[0] ?? acknowledgement;
      const key = alike[0]?.key ?? acknowledgement.partner.slice(0, MAX_KEY_LENGTH).toWellFormed();
      alike.push({ destination, key, data, envelope, verbatim: false });
    }
  }

  /** Takes the rejections of `packed` in place of what was taken. A message is rejected only once. */
  async reject(packed: Packed | undefined): Promise<void> {
    this.outputs.clear();
    this.interchanges = 0;
    if (!packed || this.earlier > 0) return;
    for (const acknowledgements of await rejectionsOf(packed, this.rules.route.read)) this.take(acknowledgements);
  }

  /** Their entries after `n` items, but for the first `stored`. */
  *entries(n: number, stored: number): Iterable<Entry> {
    let acknowledged = 0;
    for (const outputs of this.outputs.values()) {
      for (const output of outputs) {
        const acknowledgement = { number: this.earlier + acknowledged + 1, output };
        if (acknowledged >= stored) yield { message: this.incoming.place, n, acknowledged, acknowledgement };
        acknowledged++;
      }
    }
  }
}
