import { bytesOfRows, parcelId, type Row } from '#batching';
import type { Destination } from '#config';
import { FileGoneError, targetTraits, type Outcome, type Parcel, type Sender } from '#connectors';
import { errorText, type Eventually } from '#core';
import { createResultsReader, type ResultsReader } from '#mapping';
import type { RouteContext } from '#runtime';
import type { BatchEvent, Claimed, RouteStore, Settlement } from '#store';
import { Caller, type Calls, type Errand } from './caller';
import type { Load, Loader } from './load';
import { Verdict } from './verdict';

const SKIPPED = 'an operator skipped its batch';

type Failure = Outcome & { kind: 'failed' };

/** All that there is to record of a batch in a group that has simply arrived. `parcels` leave the journal. */
export interface Receipt extends Pick<Settlement, 'sentMs' | 'parcels'> {
  answer: string;
  tookMs: number;
}

function receiptOf({ step, state, letters, events = [], sentMs, parcels }: Settlement): Receipt | undefined {
  if (step !== 'finish' || state !== 'delivered' || letters || events.length !== 1) return undefined;
  const { answer, tookMs } = JSON.parse(events[0] as string) as BatchEvent & { event: 'delivered' };
  return { answer, tookMs, sentMs, parcels };
}

/** Makes one attempt at a claimed batch, and says what the store is to record. */
export class Courier {
  private readonly store: RouteStore;
  readonly caller: Caller;
  private readonly subject: string;
  private readonly readResults?: ResultsReader;
  private lastError?: string;

  constructor(
    private readonly destination: Destination,
    readonly loader: Loader,
    private readonly sender: Sender,
    private readonly context: RouteContext,
  ) {
    const { target, name } = destination;
    const store = (this.store = context.store);
    this.subject = `destination ${name}`;
    this.caller = new Caller(destination, sender, context);
    const { responds, results } = targetTraits(target);
    if (responds && (results || store.route.reply?.destination === name)) {
      this.readResults = createResultsReader(store.route, destination);
    }
  }

  close(): Promise<void> {
    return this.sender.close();
  }

  /** Never throws. */
  async deliver(claimed: Claimed, errand: Errand): Promise<Settlement> {
    try {
      const load = await this.loader.load(claimed);
      const verdict = new Verdict(this.store, claimed, load.layout);
      if (claimed.cancelled) return await verdict.cancel();
      if (claimed.stored.skip) return await this.skip(verdict, errand);
      const calls = await this.caller.call(claimed, load, errand);
      // Files stay staged, and the next load should take them all in.
      if (load.rows && !this.caller.sendsFiles && calls.last.kind === 'delivered')
        this.loader.noteRun(load.rows.length, calls.outcomes.length);
      return await this.judge(claimed, load, calls, verdict, errand);
    } catch (error) {
      return this.unread(claimed, error);
    }
  }

  /** For a batch of a group, which needs a settlement only if it has not simply arrived. Never throws. */
  async deliverMember(claimed: Claimed, loadIt: () => Eventually<Load>, errand: Errand): Promise<Receipt | Settlement> {
    try {
      const loading = loadIt();
      const load = loading instanceof Promise ? await loading : loading;
      const calls = await this.caller.call(claimed, load, errand);
      const { last, tookMs, sentMs } = calls;
      if (last.kind === 'delivered' && !load.rows && !this.readResults) {
        this.noteSuccess(claimed);
        return {
          answer: last.answer,
          tookMs,
          sentMs,
          parcels: last.name === undefined ? undefined : [claimed.head.id],
        };
      }
      const settlement = await this.judge(claimed, load, calls, new Verdict(this.store, claimed, load.layout), errand);
      return receiptOf(settlement) ?? settlement;
    } catch (error) {
      return this.unread(claimed, error);
    }
  }

  private unread({ head: { id }, stored, askedMs }: Claimed, cause: unknown): Settlement {
    const advice = cause instanceof FileGoneError ? ' Put it back, or skip the batch to give up what is lost.' : '';
    const error = `the batch could not be read from the store: ${errorText(cause)}${advice}`.toWellFormed();
    this.logFailure(id, error);
    const delayMs =
      this.context.policy.postponementMs(this.store.route.name, id) ?? this.backoffMs(stored.failures ?? 0);
    return { id, step: 'retry', delayMs, contact: 'failed', error, sentMs: performance.now() - askedMs };
  }

  private async skip(verdict: Verdict, { journal }: Errand): Promise<Settlement> {
    const settlement = await verdict.skip(SKIPPED);
    await this.sender.discard(settlement.parcels ?? [], journal);
    this.clearProblems(true);
    return settlement;
  }

  private async judge(
    claimed: Claimed,
    load: Load,
    calls: Calls,
    verdict: Verdict,
    { signal }: Errand,
  ): Promise<Settlement> {
    const { head, stored } = claimed;
    const { parcels, rows } = load;
    const { outcomes, last, tookMs, sentMs } = calls;
    verdict.note({
      event: last.kind === 'held' ? 'failed' : last.kind,
      answer: last.answer,
      tookMs,
      items: rows ? outcomes.length : head.count,
      first: rows ? stored.done : head.each && 0,
    });
    verdict.settlement.sentMs = sentMs;
    verdict.settlement.contact = 'answered';

    for (const [at, outcome] of outcomes.entries()) {
      const parcel = parcels[at] as Parcel;
      const bytes = rows ? bytesOfRows([rows[at] as Row]) : head.bytes;
      if (outcome.kind === 'failed' && outcome.lasting && load.layout.reply)
        return this.declined(claimed, outcome, bytes, verdict);
      if (outcome.kind === 'failed') return this.failed(claimed, outcome, verdict, signal);
      if (outcome.kind === 'held') return this.held(claimed, outcome, verdict);
      if (outcome.kind === 'refused') return this.refused(claimed, load, outcome.answer, bytes, verdict);
      if (!this.readResults) {
        verdict.delivered(parcel, bytes, outcome.name);
        continue;
      }
      let read = outcome.response
        ? this.readResults(outcome.response, parcel.count)
        : { problem: 'the response was cut short or too large' };
      if (read instanceof Promise) read = await read;
      if ('results' in read) verdict.answered(read.results, bytes);
      else if (load.layout.reply) verdict.died(parcel.count, bytes, read.problem, 502);
      else if (outcome.isErrorPage) verdict.delivered(parcel, bytes, outcome.name);
      else return verdict.hold(read.problem);
    }
    this.noteSuccess(claimed);
    return verdict.conclude();
  }

  private noteSuccess({ stored }: Claimed): void {
    if (this.lastError !== undefined) this.logRecovery();
    this.clearProblems(stored.attempts > 1);
  }

  private refused(
    { head }: Claimed,
    { layout }: Load,
    answer: string,
    bytes: number,
    verdict: Verdict,
  ): Promise<Settlement> {
    const error = `the receiver refused it: ${answer}`;
    const alone = head.each || head.count === 1;
    // Half of a set is not a set, and totals can only be halved where each row kept its share.
    const mustHold = this.destination.onRefusal === 'hold' || (!alone && (layout.batch?.whole || !layout.source));
    if (mustHold && !layout.reply) return verdict.hold(error);
    if (!alone && !mustHold) return verdict.halve();
    // What the receiver says about a shared call may quote any of its callers.
    if (alone) verdict.died(1, bytes, error, 422);
    else verdict.died(head.count, bytes, error, 422, 'the receiver refused the call that it shared with others');
    verdict.settlement.refusedAlone = !layout.reply;
    return verdict.conclude();
  }

  /** Callers who wait are told at once of an answer that another try would not change. */
  private declined({ head }: Claimed, outcome: Failure, bytes: number, verdict: Verdict): Promise<Settlement> {
    const error = `the receiver answered ${outcome.answer}`;
    const alone = head.each || head.count === 1;
    verdict.died(head.count, bytes, error, 502, alone ? error : `the receiver answered ${outcome.status}`);
    return verdict.conclude();
  }

  /** It counts as a failure too, so that a receiver at which every batch ends like this makes an outage. */
  private held(
    { head }: Claimed,
    { answer, count }: Outcome & { kind: 'held' },
    verdict: Verdict,
  ): Promise<Settlement> {
    const fields = { route: this.store.route.name, destination: this.destination.name, batch: head.id };
    this.context.log.warn(fields, `Delivery to ${fields.destination} is held: ${answer}`);
    Object.assign(verdict.settlement, { contact: 'failed', error: answer.toWellFormed() });
    return verdict.hold(answer, count);
  }

  private failed(claimed: Claimed, outcome: Failure, verdict: Verdict, signal: AbortSignal): Promise<Settlement> {
    const { head, stored } = claimed;
    const { settlement } = verdict;
    if (signal.aborted) {
      settlement.contact = undefined;
      return verdict.retry(0, 0);
    }
    const { answer } = outcome;
    // A rest of no length would let every waiting batch be tried in an outage.
    const retryAfterMs = outcome.retryAfterMs || undefined;
    Object.assign(settlement, { contact: 'failed', error: answer.toWellFormed(), retryAfterMs });
    if (retryAfterMs) this.caller.restFor(retryAfterMs);
    this.logFailure(head.id, answer);
    if (outcome.stuckAt) this.store.problems.report(this.subject, outcome.stuckAt, answer);
    verdict.noteForCallers(outcome.status ? `the receiver answered ${outcome.status}` : 'the receiver did not answer');

    const failures = verdict.settled > 0 ? 0 : (stored.failures ?? 0);
    const { attempts = Infinity } = this.destination.retry;
    if (failures + 1 >= attempts) return verdict.hold(`${failures + 1} attempts have failed`);
    const id = head.each ? parcelId(head, stored.done + verdict.settled) : head.id;
    const postponementMs = this.context.policy.postponementMs(this.store.route.name, id);
    return verdict.retry(postponementMs ?? retryAfterMs ?? this.backoffMs(failures), failures + 1);
  }

  /** With `wasRetried`, the batch that is through may be the one that a problem is about, in whichever process. */
  private clearProblems(wasRetried: boolean): void {
    if (!this.caller.sendsFiles) return;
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
