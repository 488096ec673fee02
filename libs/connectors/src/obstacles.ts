const RETRY_MS = 60_000;

/**
 * Files and folders that cannot be taken, though the rest of their mailbox can. Each is left out of listings for a
 * minute, so that it holds up nothing, and fails one listing, so that an operator hears of it.
 */
export class Obstacles {
  private readonly untilMs = new Map<string, number>();
  private unreported: string[] = [];

  add(path: string, cause: string, retryMs = RETRY_MS): void {
    this.untilMs.set(path, Date.now() + retryMs);
    this.unreported.push(`${JSON.stringify(path)} cannot be taken, and stays in the mailbox: ${cause}`);
  }

  has(path: string): boolean {
    return this.untilMs.size > 0 && this.untilMs.has(path);
  }

  report(): void {
    for (const [path, untilMs] of this.untilMs) if (untilMs < Date.now()) this.untilMs.delete(path);
    const { 0: first, length } = this.unreported;
    this.unreported = [];
    if (first) throw new Error(length > 1 ? `${first} (and ${length - 1} more)` : first);
  }
}
