import { mailboxTraits, type MailboxSource, type MailFile } from '#connectors';
import { keyOf, type TakenFile } from '#store';

/** A writer may pause for 30 s. The extra 3 s allow for file times in whole seconds, and for the writer's delays. */
export const PAUSE_MS = 33_000;

/** False where files appear complete: on S3, or by the settings `settle: 0` or `marker`. */
export function expectsPauses(source: MailboxSource): boolean {
  return !mailboxTraits(source).appearsWhole && source.settle > 0 && !source.marker;
}

/** How much longer the writer of one of these files may go on. */
export function pauseLeftMs(source: MailboxSource, files: MailFile[], clockAheadMs: number): number {
  if (!expectsPauses(source)) return 0;
  const writtenMs = files.reduce((latest, { modifiedMs }) => Math.max(latest, modifiedMs), -Infinity) - clockAheadMs;
  return Math.max(0, PAUSE_MS - Math.max(0, Date.now() - writtenMs));
}

/** Holds back a mailbox's settled files that look incomplete, until they change or `PAUSE_MS` has passed. */
export class UnfinishedFiles {
  private held = new Map<string, TakenFile>();

  constructor(private readonly source: MailboxSource) {}

  holdBack(files: TakenFile[]): void {
    for (const file of files) this.held.set(keyOf(file), file);
  }

  /** Returns the files that may be taken, with `quietAtMs` set if it is in the future, and the wait for the next. */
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
