import { steadyNow } from '#core';

/** What the services of this process are getting done, so that `run --once` can tell slow work from stuck work. */
export class Activity {
  /** Mailboxes that may still hold files for this run. */
  readonly mailboxes = new Set<object>();
  /** Why files were left in a mailbox. */
  readonly leftBehind: string[] = [];
  /** The destinations that this run has given up on, as `<route>.<destination>`. */
  readonly givenUp = new Set<string>();
  /** The routes in which this run has given up on single batches, and put them off. */
  readonly postponed = new Set<string>();
  private calls = 0;
  private latestMs = steadyNow();

  get quietMs(): number {
    return this.calls > 0 ? 0 : steadyNow() - this.latestMs;
  }

  note(): void {
    this.latestMs = steadyNow();
  }

  /** A call to the outside is activity while it lasts, and afterwards only if it worked. */
  async during<T>(call: Promise<T>): Promise<T> {
    this.calls++;
    try {
      const result = await call;
      this.note();
      return result;
    } finally {
      this.calls--;
    }
  }
}
