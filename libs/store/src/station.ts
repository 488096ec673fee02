import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'bullmq';
import type { Log } from './connection/log';
import { queueSpec, type Jobs, type QueueName } from './jobs';
import type { Space } from './space';

const CLOSE_WAIT_MS = 2000;

export interface Work {
  queue: QueueName;
  /** Holds across all replicas. */
  cap: number;
  /** One job at a time in this process, whatever its share of the cap. */
  single?: boolean;
  look(): Promise<void>;
}

/** This process's BullMQ worker for one queue. It exists only while the route is awake, as each costs a connection. */
export class Station {
  /** The live processes that work on this queue. */
  peers = 1;
  private worker?: Worker;

  constructor(
    readonly work: Work,
    private readonly space: Space,
    private readonly jobs: Jobs,
    private readonly log: Log,
  ) {}

  /** The cap is divided evenly, so that a worker which is added gets work at once. */
  get share(): number {
    return Math.ceil(this.work.cap / this.peers);
  }

  setPeers(peers: number): void {
    this.peers = peers;
    if (this.worker && !this.work.single) this.worker.concurrency = this.share;
  }

  open(): void {
    if (this.worker) return;
    const { queue, cap, single } = this.work;
    const { name, prefix, connection } = queueSpec(this.space, queue);
    const report = (error: unknown) => {
      if (this.space.connection.ready)
        this.log.warn({ err: error, queue: name }, 'A job failed, and will be added again');
    };
    this.jobs.queue(queue).setGlobalConcurrency(cap).catch(report);
    this.worker = new Worker(name, () => this.work.look(), {
      prefix,
      connection,
      skipVersionCheck: true,
      concurrency: single ? 1 : this.share,
      // Nothing rests on a lock, so it can be short, and a stall condemns nothing.
      lockDuration: 4000,
      stalledInterval: 1500,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: 500,
      drainDelay: 2,
    });
    this.worker.on('failed', (_job, error) => report(error));
    // Lost locks and connections. The store's connection reports an outage once.
    this.worker.on('error', () => undefined);
  }

  /** Takes no more jobs, and waits a little for those in hand to be marked as done. */
  async close(): Promise<void> {
    const closed = this.worker?.close().catch(() => undefined);
    this.worker = undefined;
    await Promise.race([closed, sleep(CLOSE_WAIT_MS, undefined, { ref: false })]);
  }
}
