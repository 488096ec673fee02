export const LONGEST_WAIT_MS = 25;

/**
 * BullMQ fetches a worker's next job in the call that completes its last. So a worker that this process keeps supplied
 * waits a moment with that call, until the next job is added. Adding, completing and fetching then share one fsync.
 */
export class NextJob {
  private latestId?: string;
  private isQueueEmpty = false;
  private readonly waiting = new Set<() => void>();

  /** This process is adding a job that may start at once. */
  noteAdded(id: string): void {
    this.latestId = id;
    this.isQueueEmpty = false;
    const [first] = this.waiting;
    first?.();
  }

  /** Jobs start in the order in which they were added. After one that another process added, more may be waiting. */
  noteStarted(id: string): void {
    this.isQueueEmpty = id === this.latestId;
  }

  /** Resolves at once unless the queue is known to be empty. */
  async added(): Promise<void> {
    if (!this.isQueueEmpty) return;
    await new Promise<void>((resolve) => {
      const end = () => {
        clearTimeout(timer);
        this.waiting.delete(end);
        resolve();
      };
      const timer = setTimeout(end, LONGEST_WAIT_MS);
      this.waiting.add(end);
    });
  }
}
