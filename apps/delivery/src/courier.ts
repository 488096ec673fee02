import { bytesOfRows, parcelId, type Row } from '#batching';
import type { Destination } from '#config';
import type { Journal, Outcome, Parcel, Sender } from '#connectors';
import { errorText } from '#core';
import { createResultsReader, type ResultsReader } from '#mapping';
import { tally, type Runtime } from '#runtime';
import type { Claimed, RouteStore, Settlement } from '#store';
import { Loader, type Load } from './load';
import { Verdict } from './verdict';

/** A run is put down after this long, so that its progress is saved, and a pause or Retry-After is heard of. */
const RUN_MS = 100;
/** Files are written before the first is published, and putting them down means looking at each again. */
const RUN_OF_FILES_MS = 1000;
const ONCE_ATTEMPTS = 3;
/** Longer than `run --once` waits for. The run ends this pause when it exits. */
const GIVEN_UP_MS = 5 * 60_000;
const SKIPPED = 'an operator skipped its batch';

type Failure = Outcome & { kind: 'failed' };

/** What an attempt has from the worker that makes it. */
export interface Errand {
  journal: Journal;
  signal: AbortSignal;
  /** The call has left, so long after its claim. */
  onSent(sentMs: number): void;
}

/** Makes one attempt at a claimed batch, and says what the store is to record. */
export class Courier {
  private readonly loader: Loader;
  private readonly durations;
  private readonly subject: string;
  private readonly readResults?: ResultsReader;
  /** For `run --once`: failed attempts in this run, by parcel. */
  private readonly failures = new Map<string, number>();
  private restUntilMs = 0;
  private lastError?: string;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
    private readonly sender: Sender,
    private readonly runtime: Runtime,
  ) {
    const { target, name } = destination;
    this.loader = new Loader(store, destination, runtime);
    this.subject = `destination ${name}`;
    this.durations = tally.deliveries(store.route.name, name);
    if (target.kind === 'http' && (target.results || store.route.reply?.destination === name)) {
      this.readResults = createResultsReader(store.route, destination);
    }
  }

  /** The receiver has asked this process for a rest, with Retry-After. */
  get isResting(): boolean {
    return performance.now() <= this.restUntilMs;
  }

  load(claimed: Claimed): Promise<Load> {
    const load = this.loader.load(claimed);
    load.catch(() => undefined);
    return load;
  }

  close(): Promise<void> {
    return this.sender.close();
  }

  /** Never throws. */
  async deliver(claimed: Claimed, loading: Promise<Load>, errand: Errand): Promise<Settlement> {
    const { head, stored } = claimed;
    try {
      const load = await loading;
      const verdict = new Verdict(this.store, claimed, load.layout);
      if (claimed.cancelled) return await verdict.cancel();
      if (stored.skip) return await this.skip(verdict, errand);
      return await this.send(claimed, load, verdict, errand);
    } catch (error) {
      const answer = `the batch could not be read from the store: ${errorText(error)}`.toWellFormed();
      this.logFailure(head.id, answer);
      const delayMs = this.givesUp(head.id) ? GIVEN_UP_MS : this.backoffMs(stored.failures ?? 0);
      return {
        id: head.id,
        step: 'retry',
        delayMs,
        contact: 'failed',
        error: answer,
        sentMs: performance.now() - claimed.askedMs,
      };
    }
  }

  private async skip(verdict: Verdict, { journal }: Errand): Promise<Settlement> {
    const settlement = await verdict.skip(SKIPPED);
    await this.sender.discard(settlement.parcels ?? [], journal);
    this.clearProblems(true);
    return settlement;
  }

  private async send(claimed: Claimed, load: Load, verdict: Verdict, errand: Errand): Promise<Settlement> {
    const { journal, signal } = errand;
    const { head, stored, askedMs } = claimed;
    const { parcels, rows } = load;
    const startMs = performance.now();
    const isHttp = this.destination.target.kind === 'http';
    let endsMs = isHttp ? startMs + RUN_MS : undefined;
    let sentMs = 0;
    const outcomes = await this.sender.send(parcels, {
      journal,
      isFirst: stored.attempts === 1 && stored.done === 0,
      retriedMs: stored.actions?.findLast(({ event }) => event === 'retried')?.atMs ?? 0,
      mayGoOn: () => {
        const nowMs = performance.now();
        endsMs ??= nowMs + RUN_OF_FILES_MS;
        return nowMs < endsMs && !this.isResting && !this.runtime.stopping.aborted;
      },
      onSent: () => errand.onSent(Math.ceil((sentMs = performance.now()) - askedMs)),
      signal,
    });
    const endMs = performance.now();
    this.durations.add(endMs - startMs);
    const last = outcomes.at(-1) as Outcome;
    // Files stay staged, and the next load should take them all in.
    if (rows && isHttp && last.kind === 'delivered') this.loader.noteRun(rows.length, outcomes.length);
    verdict.note({
      event: last.kind === 'held' ? 'failed' : last.kind,
      answer: last.answer,
      tookMs: Math.round(endMs - startMs),
      items: rows ? outcomes.length : head.count,
      first: rows && claimed.stored.done,
    });
    verdict.settlement.sentMs = Math.ceil((sentMs || endMs) - askedMs);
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
    if (this.lastError !== undefined) this.logRecovery();
    this.clearProblems(stored.attempts > 1);
    return verdict.conclude();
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
    this.runtime.log.warn(fields, `Delivery to ${fields.destination} is held: ${answer}`);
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
    if (retryAfterMs) this.restUntilMs = performance.now() + retryAfterMs;
    this.logFailure(head.id, answer);
    if (outcome.stuckAt) this.store.problems.report(this.subject, outcome.stuckAt, answer);
    verdict.noteForCallers(outcome.status ? `the receiver answered ${outcome.status}` : 'the receiver did not answer');

    const failures = verdict.settled > 0 ? 0 : (stored.failures ?? 0);
    const { attempts = Infinity } = this.destination.retry;
    if (failures + 1 >= attempts) return verdict.hold(`${failures + 1} attempts have failed`);
    const givesUp = this.givesUp(head.each ? parcelId(head, stored.done + verdict.settled) : head.id);
    return verdict.retry(givesUp ? GIVEN_UP_MS : retryAfterMs || this.backoffMs(failures), failures + 1);
  }

  /** With `wasRetried`, the batch that is through may be the one that a problem is about, in whichever process. */
  private clearProblems(wasRetried: boolean): void {
    if (this.destination.target.kind === 'http') return;
    const { problems } = this.store;
    problems.clear(this.subject, 'finding its folder', wasRetried);
    if (wasRetried) problems.clear(this.subject, 'naming a file', true);
  }

  private givesUp(parcel: string): boolean {
    if (!this.runtime.once) return false;
    const failures = (this.failures.get(parcel) ?? 0) + 1;
    this.failures.set(parcel, failures);
    if (failures >= ONCE_ATTEMPTS) this.runtime.activity.postponed.add(this.store.route.name);
    return failures >= ONCE_ATTEMPTS;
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
    this.runtime.log[level](fields, `Delivery to ${fields.destination} failed, and is retried: ${error}`);
  }

  private logRecovery(): void {
    const fields = { route: this.store.route.name, destination: this.destination.name };
    this.lastError = undefined;
    this.runtime.log.info(fields, `Delivery to ${fields.destination} works again`);
  }
}
