import { Queue, Worker } from 'bullmq';
import type { RouteKeys } from '../scripting/route-keys';

const NAME = 'alerts';

/** How a process sends what waits for a channel. */
export interface ChannelService {
  /** Resolves when nothing waits any more. The text of an error is kept with the job. */
  send(channel: string): Promise<void>;
  retryMs(failures: number, error: Error | undefined): number;
}

/** Has one job for each channel with messages to send, so that they go in order, and no channel waits for another. */
export class AlertQueue {
  private readonly queue: Queue;
  private readonly worker: Worker;

  constructor(routeKeys: RouteKeys, channels: number, service: ChannelService) {
    const place = {
      prefix: `${routeKeys.prefix}q`,
      connection: routeKeys.connection.queueClient,
      skipVersionCheck: true,
    };
    this.queue = new Queue(NAME, {
      ...place,
      streams: { events: { maxLen: 100 } },
      defaultJobOptions: {
        attempts: 1e9,
        backoff: { type: 'millrace' },
        stackTraceLimit: 0,
        removeOnComplete: true,
        removeOnFail: true,
      },
    });
    this.worker = new Worker(NAME, (job) => service.send(job.name), {
      ...place,
      concurrency: channels,
      lockDuration: 10_000,
      stalledInterval: 2500,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: 500,
      settings: { backoffStrategy: (failures, _type, error) => service.retryMs(failures, error) },
    });
    // The store's connection reports an outage once.
    this.queue.on('error', () => undefined);
    this.worker.on('error', () => undefined);
  }

  /** Does nothing if the channel has a job. */
  async add(channel: string): Promise<void> {
    // An id such as `events` would be one of the queue's own keys.
    await this.queue.add(channel, {}, { jobId: `to-${channel}` });
  }

  /** Ends the pauses between attempts. */
  hurry(): Promise<void> {
    return this.queue.promoteJobs();
  }

  /** Waits for the jobs in hand. */
  async close(): Promise<void> {
    await this.worker.close();
    await this.queue.close();
  }
}
