import type { Destination } from '#config';
import type { RouteContext } from '#runtime';
import { deliveryQueue, type JobEnd, type JobInHand, type RouteStore } from '#store';
import type { BatchSender } from './batch-sender';
import { DeliveryJob, SLOW_BATCH_MS, type DestinationState } from './delivery-job';

/** Bounds a process's memory and connections. More deliveries at once take more workers. */
const MOST_JOBS = 64;
const ASK_AGAIN_MS = 250;
const STOP_WAIT_MS = 12_000;

/** Works on one destination's jobs in this process. */
export class DeliveryWorker implements DestinationState {
  readonly store: RouteStore;
  usualBatchMs = SLOW_BATCH_MS;
  private readonly aborter = new AbortController();
  private readonly subject: string;
  private givenUp = false;
  private skipping?: Promise<void>;

  constructor(
    readonly destination: Destination,
    readonly batchSender: BatchSender,
    private readonly context: RouteContext,
  ) {
    this.store = context.store;
    this.subject = `destination ${destination.name}`;
    context.subscription.serve({
      queue: deliveryQueue(destination.name),
      concurrency: destination.concurrency,
      most: MOST_JOBS,
      work: (job, lost) => this.work(job, lost),
    });
    context.subscription.on('skipped', (name, ids) => {
      if (name === destination.name) this.skipping ??= this.skip(ids).finally(() => (this.skipping = undefined));
    });
    // The deliveries under way may finish, unless they take too long.
    context.stopping.addEventListener('abort', () => setTimeout(() => this.aborter.abort(), STOP_WAIT_MS).unref());
  }

  get isOpen(): boolean {
    const waits = this.store.predecessors.waitsFor(this.destination.name) !== undefined;
    return !waits && !this.givenUp && !this.context.stopping.aborted;
  }

  noteProbes(failed: number): void {
    this.givenUp ||= this.context.policy.givesUpOnReceiver(this.store.route.name, this.destination.name, failed);
  }

  async close(): Promise<void> {
    await this.skipping;
    await this.batchSender.close();
  }

  private async work(job: JobInHand, lost: AbortSignal): Promise<JobEnd> {
    if (this.context.stopping.aborted) return { state: 'waiting', first: true };
    if (!this.isOpen) return { state: 'limited', waitMs: ASK_AGAIN_MS };
    try {
      const end = await new DeliveryJob(this, job, [lost, this.aborter.signal]).run();
      this.store.problems.clear(this.subject, 'claiming batches');
      return end;
    } catch (error) {
      this.report(error);
      throw error;
    }
  }

  /** Skipping calls no receiver, so it does not wait for a queue that is paused, limited or full. */
  private async skip(ids: string[]): Promise<void> {
    for (const id of ids) {
      if (this.context.stopping.aborted) return;
      await new DeliveryJob(this, { id }, [this.aborter.signal]).skip().catch((error: unknown) => this.report(error));
    }
  }

  private report(error: unknown): void {
    if (!this.context.stopping.aborted) this.store.problems.report(this.subject, 'claiming batches', error);
  }
}
