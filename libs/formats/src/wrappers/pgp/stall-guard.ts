import { randomBytes } from 'node:crypto';

const TICK_MS = 100;
const MOST_IDLE_TICKS = 30;

/**
 * Fails waits for the library once it has stopped for good. Some damage leaves its nested streams waiting for each other,
 * with neither an end nor an error. A tick includes a trip through the thread pool, so a busy process is not taken for that.
 */
export class StallGuard {
  /** While input is awaited, nothing counts as a stall. */
  awaitsInput = false;
  private idleTicks = 0;
  private readonly waits = new Set<(error: Error) => void>();
  private timer?: NodeJS.Timeout = setTimeout(() => randomBytes(1, () => this.tick()), TICK_MS);

  noteProgress(): void {
    this.idleTicks = 0;
  }

  wait<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waits.add(reject);
      void work.then(resolve, reject).then(() => {
        this.waits.delete(reject);
        this.noteProgress();
      });
    });
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private tick(): void {
    this.timer?.refresh();
    if (this.awaitsInput || this.waits.size === 0) this.noteProgress();
    else if (++this.idleTicks >= MOST_IDLE_TICKS) for (const reject of this.waits) reject(new Error('stalled'));
  }
}
