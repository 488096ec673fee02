import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchHead } from '#batching';
import type { Destination } from '#config';
import {
  BatchClaim,
  deliveryQueue,
  jobData,
  type AfterTurn,
  type Grant,
  type JobEnd,
  type JobInHand,
  type NextStep,
  type RouteStore,
  type StoredGroup,
} from '#store';
import type { BatchSender } from './batch-sender';
import { GroupSender } from './group-sender';
import { jobEndOf } from './job-ends';
import type { Attempt } from './receiver-client';

/** After this long, a job makes way for others that wait. */
const YIELD_MS = 1000;
export const SLOW_BATCH_MS = 20;
/** A call that lasts this long must not hold up the other keys of its group. */
const STUCK_CALL_MS = 250;
/** A rate-limit wait up to this long is slept through here, since requeuing the job would take longer. */
const SHORT_WAIT_MS = 20;
/** Under a rate limit, a call that is not answered this soon has its send time reported separately. */
const DEPARTURE_REPORT_MS = 10;
const MOST_ANSWERS_KEPT = 10;

/** What the jobs of one destination share in a process. */
export interface DestinationState {
  readonly store: RouteStore;
  readonly destination: Destination;
  readonly batchSender: BatchSender;
  /** This process may start calls. */
  readonly isOpen: boolean;
  /** A running average, for the batches of groups. */
  usualBatchMs: number;
  noteProbes(failed: number): void;
}

/** Takes one batch or group through its turns, until it is finished or has to wait. */
export class DeliveryJob {
  private readonly startMs = performance.now();
  private readonly claim: BatchClaim;
  private readonly aborter = new AbortController();
  private group?: GroupSender;
  private answers: string[] = [];

  /** Any of `signals` aborts the call in progress. */
  constructor(
    private readonly shared: DestinationState,
    private readonly job: Pick<JobInHand, 'id'> & Partial<JobInHand>,
    private readonly signals: AbortSignal[],
  ) {
    this.claim = new BatchClaim(shared.store, shared.destination, job);
  }

  async run(): Promise<JobEnd> {
    const { shared } = this;
    let step = await this.claim.begin();
    for (;;) {
      if (step.probes) shared.noteProbes(step.probes);
      if (step.state === 'send') {
        step = await this.turn(step);
        if (step.recovered) await this.queue.promoteJobs();
        if (step.state !== 'done') await this.showProgress(step);
      } else if (step.state === 'limited' && step.waitMs <= SHORT_WAIT_MS && (await this.mayGoOn())) {
        await sleep(step.waitMs);
        step = await this.claim.begin();
      } else {
        if (step.state === 'outage') await this.showProgress(step);
        return jobEndOf(step, this.answers);
      }
    }
  }

  async skip(): Promise<void> {
    for (let step = await this.claim.begin(true); step.state === 'send';) step = await this.turn(step);
  }

  private get queue() {
    return this.shared.store.jobs.queue(deliveryQueue(this.shared.destination.name));
  }

  private async turn(grant: Grant): Promise<NextStep> {
    const { signals, aborter } = this;
    const abort = () => aborter.abort();
    for (const signal of signals) signal.addEventListener('abort', abort);
    if (signals.some(({ aborted }) => aborted)) abort();
    let report: NodeJS.Timeout | undefined;
    const onSent = (sentMs: number) => {
      if (!this.shared.destination.rate) return;
      report ??= setTimeout(() => void this.claim.noteDeparture(sentMs).catch(() => undefined), DEPARTURE_REPORT_MS);
    };
    const attempt = { journal: this.claim.journal, signal: aborter.signal, onSent };
    try {
      return await ('fates' in grant.stored ? this.sendGroup(grant, attempt) : this.sendBatch(grant, attempt));
    } finally {
      clearTimeout(report);
      for (const signal of signals) signal.removeEventListener('abort', abort);
    }
  }

  private async sendBatch(grant: Grant, attempt: Attempt): Promise<NextStep> {
    const { batchSender } = this.shared;
    const claimed = { ...grant, head: JSON.parse(grant.stored.head) as BatchHead };
    const settlement = await batchSender.deliver(claimed, attempt);
    return this.claim.settle(settlement, settlement.step === 'continue' ? await this.after(grant) : 'release');
  }

  private async sendGroup(grant: Grant, attempt: Attempt): Promise<NextStep> {
    const { shared } = this;
    if (grant.members) this.group = new GroupSender(grant.members, grant.stored as StoredGroup, shared.batchSender);
    const group = this.group as GroupSender;
    let saving: Promise<unknown> | undefined;
    // Batches that take long are worth a job each, if workers are free.
    const releasesAtOnce = grant.idle && !grant.single && shared.usualBatchMs >= SLOW_BATCH_MS;
    const release = () => void (saving ??= this.releaseOthers(group));
    const slow = setTimeout(release, releasesAtOnce ? SLOW_BATCH_MS : STUCK_CALL_MS);
    const onSent = (sentMs: number) => {
      if (!releasesAtOnce) slow.refresh();
      attempt.onSent(sentMs);
    };

    const [turnStartMs, turnGoesOn] = [performance.now(), shared.batchSender.receiver.startCheckpointTimer()];
    const tried = await group.send(grant, { ...attempt, onSent }, (calls) => {
      slow.refresh();
      return !saving && shared.isOpen && turnGoesOn(calls);
    });
    clearTimeout(slow);
    shared.usualBatchMs += ((performance.now() - turnStartMs) / tried - shared.usualBatchMs) / 2;
    await saving;
    return this.settleGroup(group, group.isEmpty ? 'release' : await this.after(grant));
  }

  /** Also saves what has been delivered so far. If that fails, the turn's own settlement would be wrong. */
  private releaseOthers(group: GroupSender): Promise<unknown> {
    group.releaseOthers();
    const saving = group.hasUnsaved ? this.settleGroup(group, 'keep') : Promise.resolve(undefined);
    saving.then(
      (step) => step && (step.state === 'send' ? this.showProgress(step) : this.aborter.abort()),
      () => this.aborter.abort(),
    );
    return saving;
  }

  private settleGroup(group: GroupSender, after: AfterTurn): Promise<NextStep> {
    const settlement = group.takeSettlement();
    const answers = settlement.delivered?.outcomes.slice(-MOST_ANSWERS_KEPT).map(([, answer]) => answer) ?? [];
    this.answers = [...new Set([...this.answers, ...answers])].slice(-MOST_ANSWERS_KEPT);
    return this.claim.settleGroup(settlement, after);
  }

  /** BullMQ hands out no job of a paused queue, but does not stop one that a worker has. */
  private async mayGoOn(): Promise<boolean> {
    return this.shared.isOpen && !this.aborter.signal.aborted && !(await this.queue.isPaused());
  }

  private async after({ stored }: Grant): Promise<AfterTurn> {
    if (stored.skip) return 'claim';
    if (!(await this.mayGoOn())) return 'release';
    return this.shared.destination.rate || performance.now() - this.startMs > YIELD_MS ? 'yield' : 'claim';
  }

  private async showProgress(step: NextStep): Promise<void> {
    if (!step.stored || step.state === 'behind' || step.state === 'fenced') return;
    const { store, destination } = this.shared;
    const data = jobData(store.route.name, deliveryQueue(destination.name), this.job.id, step.stored);
    if (step.state === 'outage') data.answer ??= step.error;
    const updated = this.job.updateData?.(data).catch(() => undefined);
    if (step.state !== 'send') await updated;
  }
}
