import { steadyNow } from '#core';

const RETRY_MS = 60_000;
const LOSS_SHOWN_MS = 24 * 3_600_000;

/**
 * Files and folders that cannot be taken, though the rest of their mailbox can. Each is left out of listings for a
 * minute, so that it holds up nothing.
 */
export class Obstacles {
  private readonly known = new Map<string, { cause: string; untilMs: number }>();
  private losses: { text: string; untilMs: number }[] = [];

  add(path: string, cause: string, retryMs = RETRY_MS): void {
    this.known.set(path, { cause, untilMs: steadyNow() + retryMs });
  }

  /** Reports a file that is gone unread. Its name is still taken. */
  addLoss(path: string, cause: string): void {
    this.losses.push({ text: `${JSON.stringify(path)} is lost: ${cause}`, untilMs: steadyNow() + LOSS_SHOWN_MS });
  }

  has(path: string): boolean {
    return this.known.size > 0 && this.known.has(path);
  }

  /** Lets the listing that follows try again those whose time is up. */
  expire(): void {
    for (const [path, { untilMs }] of this.known) if (untilMs < steadyNow()) this.known.delete(path);
  }

  describe(): string | undefined {
    this.losses = this.losses.filter(({ untilMs }) => untilMs > steadyNow());
    return [...this.losses.map(({ text }) => text), this.describeFirst()].filter(Boolean).join('. ') || undefined;
  }

  private describeFirst(): string | undefined {
    const [first] = this.known;
    if (!first) return undefined;
    const more = this.known.size > 1 ? ` (and ${this.known.size - 1} more)` : '';
    return `${JSON.stringify(first[0])} cannot be taken, and stays in the mailbox: ${first[1].cause}${more}`;
  }
}
