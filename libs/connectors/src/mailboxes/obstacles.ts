import { steadyNow } from '#core';

const RETRY_MS = 60_000;

/**
 * Files and folders that cannot be taken, though the rest of their mailbox can. Each is left out of listings for a
 * minute, so that it holds up nothing.
 */
export class Obstacles {
  private readonly known = new Map<string, { cause: string; untilMs: number }>();

  add(path: string, cause: string, retryMs = RETRY_MS): void {
    this.known.set(path, { cause, untilMs: steadyNow() + retryMs });
  }

  has(path: string): boolean {
    return this.known.size > 0 && this.known.has(path);
  }

  /** Lets the listing that follows try again those whose time is up. */
  expire(): void {
    for (const [path, { untilMs }] of this.known) if (untilMs < steadyNow()) this.known.delete(path);
  }

  describe(): string | undefined {
    const [first] = this.known;
    if (!first) return undefined;
    const more = this.known.size > 1 ? ` (and ${this.known.size - 1} more)` : '';
    return `${JSON.stringify(first[0])} cannot be taken, and stays in the mailbox: ${first[1].cause}${more}`;
  }
}
