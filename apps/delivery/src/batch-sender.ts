import { bytesOfRows, deliveryId, type Row } from '#batching';
import type { Destination } from '#config';
import { FileGoneError, targetTraits, type Delivery, type Outcome, type Sender } from '#connectors';
import { errorText, UnavailableError, type Eventually } from '#core';
import { acknowledgeWithinOf } from '#formats';
import { createResultsReader, type ResultsReader } from '#mapping';
import type { RouteContext } from '#runtime';
import { eventText, troubleOf, type AttemptEvent, type Claimed, type RouteStore, type Settlement } from '#store';
import type { BatchLoader, LoadedBatch } from './batch-loader';
import { ReceiverClient, type Attempt, type CallResults } from './receiver-client';
import { SettlementBuilder } from './settlement-builder';

const SKIPPED = 'an operator skipped its batch';

type Failure = Outcome & { kind: 'failed' };

/** What to record for a group's batch that was delivered without errors. `deliveries` are removed from the journal. */
export interface SimpleDelivery extends Pick<Settlement, 'sentMs' | 'deliveries'> {
  answer: string;
  tookMs: number;
  fileNames?: string[];
}

function simpleDeliveryOf({
  step,
  state,
  letters,
  events = [],
  sentMs,
  deliveries,
  fileNames,
}: Settlement): SimpleDelivery | undefined {
  if (step !== 'finish' || state !== 'delivered' || letters || events.length !== 1) return undefined;
  const { answer, tookMs } = JSON.parse(events[0] as string) as AttemptEvent;
  return { answer, tookMs, sentMs, deliveries, fileNames };
}

/** Makes one attempt at a claimed batch, and says what the store is to record. */
export class BatchSender {
  private readonly store: RouteStore;
  readonly receiver: ReceiverClient;
  private readonly subject: string;
  private readonly readResults?: ResultsReader;
  private lastError?: string;

  constructor(
    private readonly destination: Destination,
    readonly loader: BatchLoader,
    private readonly sender: Sender,
    private readonly context: RouteContext,
  ) {
    const { target, name } = destination;
    const store = (this.store = context.store);
    this.subject = `destination ${name}`;
    this.receiver = new ReceiverClient(destination, sender, context);
    const { responds, results } = targetTraits(target);
    if (responds && (results || store.route.reply?.destination === name)) {
      this.readResults = createResultsReader(store.route, destination);
    }
  }

  close(): Promise<void> {
    return this.sender.close();
  }

  /** Never throws. */
  async deliver(claimed: Claimed, attempt: Attempt): Promise<Settlement> {
    try {
      const load = await this.loader.load(claimed);
      const builder = new SettlementBuilder(this.store, claimed, load.layout);
      if (claimed.cancelled) return await builder.cancel();
      if (claimed.stored.skip) return await this.skip(claimed, builder, attempt);
      const calls = await this.receiver.call(claimed, load, attempt);
      // Not for files: unsent ones stay staged, so the next load should include them all.
      if (load.rows && !this.receiver.sendsFiles && calls.last.kind === 'delivered')
        this.loader.noteRun(load.rows.length, calls.outcomes.length);
      return await this.settlementOf(claimed, load, calls, builder, attempt);
    } catch (error) {
      return this.readFailure(claimed, error);
    }
  }

  /** For a batch of a group, which needs a settlement only if it was not delivered without errors. Never throws. */
  async deliverMember(
    claimed: Claimed,
    loadIt: () => Eventually<LoadedBatch>,
    attempt: Attempt,
  ): Promise<SimpleDelivery | Settlement> {
    try {
      const loading = loadIt();
      const load = loading instanceof Promise ? await loading : loading;
      const calls = await this.receiver.call(claimed, load, attempt);
      const { last, tookMs, sentMs } = calls;
      if (last.kind === 'delivered' && !load.rows && !this.readResults) {
        this.noteSuccess(claimed);
        return {
          answer: last.answer,
          tookMs,
          sentMs,
          deliveries: last.name === undefined ? undefined : [claimed.head.id],
          fileNames: last.name === undefined ? undefined : [last.name],
        };
      }
      const settlement = await this.settlementOf(
        claimed,
        load,
        calls,
        new SettlementBuilder(this.store, claimed, load.layout),
        attempt,
      );
      return simpleDeliveryOf(settlement) ?? settlement;
    } catch (error) {
      return this.readFailure(claimed, error);
    }
  }

  private readFailure({ head: { id, count }, stored, askedMs }: Claimed, cause: unknown): Settlement {
    const advice = cause instanceof FileGoneError ? ' Put it back, or skip the batch to give up what is lost.' : '';
    const step = cause instanceof UnavailableError ? 'encrypted or signed' : 'read from the store';
    const error = `the batch could not be ${step}: ${errorText(cause)}${advice}`.toWellFormed();
    this.logFailure(id, error);
    const delayMs =
      this.context.policy.postponementMs(this.store.route.name, id) ?? this.backoffMs(stored.failures ?? 0);
    const sentMs = performance.now() - askedMs;
    const events = [
      eventText({ event: 'failed', answer: error, tookMs: Math.round(sentMs), items: count - stored.done }),
    ];
    return { id, step: 'retry', delayMs, contact: 'failed', error, sentMs, events };
  }

  private async skip({ stored }: Claimed, builder: SettlementBuilder, { journal }: Attempt): Promise<Settlement> {
    const trouble = troubleOf(stored);
    const settlement = await builder.skip(trouble ? `${SKIPPED}, after this: ${trouble}` : SKIPPED, SKIPPED);
    await this.sender.discard(settlement.deliveries ?? [], journal);
    this.clearProblems(true);
    return settlement;
  }

  private async settlementOf(
    claimed: Claimed,
    load: LoadedBatch,
    calls: CallResults,
    builder: SettlementBuilder,
    { signal }: Attempt,
  ): Promise<Settlement> {
    const { head, stored } = claimed;
    const { deliveries, rows } = load;
    const { outcomes, last, tookMs, sentMs } = calls;
    const event: AttemptEvent = {
      event: last.kind === 'held' ? 'failed' : last.kind,
      answer: last.answer,
      tookMs,
      items: rows ? outcomes.length : head.count,
      first: rows ? stored.done : head.each && 0,
    };
    builder.attempt = event;
    builder.settlement.sentMs = sentMs;
    builder.settlement.contact = 'answered';
    const withinMs = acknowledgeWithinOf(load.layout.write);

    for (const [at, outcome] of outcomes.entries()) {
      const delivery = deliveries[at] as Delivery;
      const bytes = rows ? bytesOfRows([rows[at] as Row]) : head.bytes;
      if (outcome.kind === 'failed' && outcome.lasting && load.layout.reply)
        return this.declined(claimed, outcome, bytes, builder);
      if (outcome.kind === 'failed') return this.failed(claimed, outcome, builder, signal);
      if (outcome.kind === 'held') return this.held(claimed, outcome, builder);
      if (outcome.kind === 'refused') return this.refused(claimed, load, outcome.answer, bytes, builder);
      if (withinMs) {
        const sent = (builder.settlement.sent ??= { withinMs, deliveries: [] });
        sent.deliveries.push({ id: delivery.id, place: rows && stored.done + at });
      }
      if (!this.readResults) {
        builder.delivered(delivery, bytes, outcome.name);
        continue;
      }
      let read = outcome.response
        ? this.readResults(outcome.response, delivery.count)
        : { problem: 'the response was cut short or too large' };
      if (read instanceof Promise) read = await read;
      if ('results' in read) builder.answered(read.results, bytes);
      else if (load.layout.reply) builder.markDead(delivery.count, bytes, read.problem, 502);
      else if (outcome.isErrorPage) builder.delivered(delivery, bytes, outcome.name);
      else {
        Object.assign(event, { event: 'answered', answer: outcome.answer, items: rows ? at + 1 : head.count });
        return builder.hold(read.problem);
      }
    }
    this.noteSuccess(claimed);
    return builder.conclude();
  }

  private noteSuccess({ stored }: Claimed): void {
    if (this.lastError !== undefined) this.logRecovery();
    this.clearProblems(stored.attempts > 1);
  }

  private refused(
    { head }: Claimed,
    { layout }: LoadedBatch,
    answer: string,
    bytes: number,
    builder: SettlementBuilder,
  ): Promise<Settlement> {
    const error = `the receiver refused it: ${answer}`;
    const alone = head.each || head.count === 1;
    // A batch closed by `until` or `expect` must stay whole, and halving needs each row's share of the totals.
    const mustHold = this.destination.onRefusal === 'hold' || (!alone && (layout.batch?.whole || !layout.source));
    if (mustHold && !layout.reply) return builder.hold(error);
    if (!alone && !mustHold) return builder.halve();
    // What the receiver says about a shared call may quote any of its callers.
    if (alone) builder.markDead(1, bytes, error, 422);
    else builder.markDead(head.count, bytes, error, 422, 'the receiver refused the call that it shared with others');
    builder.settlement.refusedAlone = !layout.reply;
    return builder.conclude();
  }

  /** On a reply destination, a failure that a retry would not change goes to the waiting callers at once. */
  private declined(
    { head }: Claimed,
    outcome: Failure,
    bytes: number,
    builder: SettlementBuilder,
  ): Promise<Settlement> {
    const error = `the receiver answered ${outcome.answer}`;
    const alone = head.each || head.count === 1;
    builder.markDead(head.count, bytes, error, 502, alone ? error : `the receiver answered ${outcome.status}`);
    return builder.conclude();
  }

  /** A hold also counts as a failure, so that an outage starts if every batch for a receiver is held. */
  private held(
    { head }: Claimed,
    { answer, count }: Outcome & { kind: 'held' },
    builder: SettlementBuilder,
  ): Promise<Settlement> {
    const fields = { route: this.store.route.name, destination: this.destination.name, batch: head.id };
    this.context.log.warn(fields, `Delivery to ${fields.destination} is held: ${answer}`);
    Object.assign(builder.settlement, { contact: 'failed', error: answer.toWellFormed() });
    return builder.hold(answer, count);
  }

  private failed(
    claimed: Claimed,
    outcome: Failure,
    builder: SettlementBuilder,
    signal: AbortSignal,
  ): Promise<Settlement> {
    const { head, stored } = claimed;
    const { settlement } = builder;
    if (signal.aborted) {
      settlement.contact = undefined;
      return builder.retry(0, 0);
    }
    const { answer } = outcome;
    // A Retry-After of 0 is ignored, or every waiting batch would be tried during an outage.
    const retryAfterMs = outcome.retryAfterMs || undefined;
    Object.assign(settlement, { contact: 'failed', error: answer.toWellFormed(), retryAfterMs });
    if (retryAfterMs) this.receiver.pauseFor(retryAfterMs);
    this.logFailure(head.id, answer);
    if (outcome.stuckAt) this.store.problems.report(this.subject, outcome.stuckAt, answer);
    builder.noteForCallers(outcome.status ? `the receiver answered ${outcome.status}` : 'the receiver did not answer');

    const failures = builder.settled > 0 ? 0 : (stored.failures ?? 0);
    const { attempts = Infinity } = this.destination.retry;
    if (failures + 1 >= attempts) return builder.hold(`${failures + 1} attempts have failed`);
    const id = head.each ? deliveryId(head, stored.done + builder.settled) : head.id;
    const postponementMs = this.context.policy.postponementMs(this.store.route.name, id);
    return builder.retry(postponementMs ?? retryAfterMs ?? this.backoffMs(failures), failures + 1);
  }

  /** With `wasRetried`, this batch may be the one that a problem was reported for, by any process. */
  private clearProblems(wasRetried: boolean): void {
    if (!this.receiver.sendsFiles) return;
    const { problems } = this.store;
    problems.clear(this.subject, 'finding its folder', wasRetried);
    if (wasRetried) problems.clear(this.subject, 'naming a file', true);
  }

  private backoffMs(failures: number): number {
    const { delay, maxDelay } = this.destination.retry;
    return Math.ceil(Math.min(maxDelay, delay * 2 ** failures) * (1 - Math.random() / 4));
  }

  /** An outage is logged when it starts and when its cause changes. Every attempt is in its batch's trace. */
  private logFailure(batch: string, error: string): void {
    const fields = { route: this.store.route.name, destination: this.destination.name, batch };
    const cause = error.replace(/\d+/g, '');
    const level = cause === this.lastError ? 'debug' : 'warn';
    this.lastError = cause;
    this.context.log[level](fields, `Delivery to ${fields.destination} failed, and is retried: ${error}`);
  }

  private logRecovery(): void {
    const fields = { route: this.store.route.name, destination: this.destination.name };
    this.lastError = undefined;
    this.context.log.info(fields, `Delivery to ${fields.destination} works again`);
  }
}
