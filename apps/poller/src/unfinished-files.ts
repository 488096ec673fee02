import { mailboxTraits, type MailboxSource, type MailFile } from '#connectors';
import { keyOf, type TakenFile } from '#store';

/** A writer may pause for 30 s. The rest allows for file times in whole seconds, and for its own delays. */
export const PAUSE_MS = 33_000;

/** An S3 object appears whole, and `settle: 0` and `marker` say that files do. */
export function expectsPauses(source: MailboxSource): boolean {
  return !mailboxTraits(source).appearsWhole && source.settle > 0 && !source.marker;
}

/** Keeps back one mailbox's settled files that do not look whole, until they change or no pause can be that long. */
export class UnfinishedFiles {
  private held = new Map<string, TakenFile>();

  constructor(private readonly source: MailboxSource) {}

  holdBack(files: TakenFile[]): void {
    for (const file of files) this.held.set(keyOf(file), file);
  }

  /** Gives the settled files that may be taken, with `quietAtMs` where it is still to come, and when the next may be. */
  sort(settled: TakenFile[], listed: MailFile[], clockAheadMs: number): { due: TakenFile[]; waitMs: number } {
    if (!expectsPauses(this.source)) return { due: settled, waitMs: Infinity };
    const { held } = this;
    if (held.size > 0) {
      const unchanged = listed.map(keyOf).filter((key, at) => held.get(key)?.version === listed[at]?.version);
      this.held = new Map(unchanged.map((key) => [key, held.get(key) as TakenFile]));
    }
    const nowMs = Date.now();
    let waitMs = Infinity;
    const due = settled.filter((file) => {
      const heldUntilMs = this.held.get(keyOf(file))?.quietAtMs;
      const quietAtMs = heldUntilMs ?? Math.min(file.modifiedMs - clockAheadMs, nowMs - this.source.settle) + PAUSE_MS;
      if (quietAtMs <= nowMs) return true;
      if (heldUntilMs) waitMs = Math.min(waitMs, heldUntilMs - nowMs);
      else file.quietAtMs = Math.ceil(quietAtMs);
      return !heldUntilMs;
    });
    return { due, waitMs };
  }
}
