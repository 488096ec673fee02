import { inOrderOfTaking, type MailFile } from '#connectors';
import { keyOf } from '#store';

/** A share that is not mounted lists as empty, so a kept file has to be missing for this long before it is forgotten. */
const FORGET_AFTER_MS = 24 * 3_600_000;
const SWEEP_EVERY_MS = 60_000;
/** The cooldown, as a multiple of a listing's duration. Without it, each new file would relist a large mailbox. */
const COOLDOWN_PER_LISTING = 4;

interface SeenFile {
  version: string;
  sinceMs: number;
  lastMs: number;
}

export interface ListingResult {
  /** Oldest first, then by name. */
  settled: MailFile[];
  /** The files that are not taken yet, settled or not. */
  waiting: number;
  /** When the first of the other files will have settled, if it stays as it is. */
  nextMs?: number;
  /** Kept files that have left the mailbox for good. */
  forgotten: string[];
}

/** Remembers a mailbox's listings, to tell which files have stayed unchanged for long enough. */
export class Settling {
  private waiting = new Map<string, SeenFile>();
  /** Files that were taken, and stay in the mailbox. A listing may leave them out. */
  private readonly kept = new Map<string, SeenFile>();
  /** The versions of files that the store had already, such as those that were kept under an earlier `after`. */
  private known = new Map<string, string>();
  private sweepAtMs = 0;
  private cooldownEndsMs = 0;

  readonly isKept = (path: string): boolean => this.kept.has(path);

  constructor(private readonly settleMs: number) {}

  /** `startMs` and `endMs` enclose the listing: a file was seen at some time between them. */
  observe(files: MailFile[], startMs: number, endMs: number): ListingResult {
    const result: ListingResult = { settled: [], waiting: 0, forgotten: [] };
    const [before, known] = [this.waiting, this.known];
    this.waiting = new Map();
    this.known = new Map();
    for (const file of files) {
      const [path, { version }] = [keyOf(file), file];
      const kept = this.kept.get(path);
      if (kept?.version === version) {
        kept.lastMs = endMs;
        continue;
      }
      if (kept) this.kept.delete(path);
      if (known.get(path) === version) this.known.set(path, version);
      const earlier = before.get(path);
      const sinceMs = earlier?.version === version ? earlier.sinceMs : endMs;
      this.waiting.set(path, { version, sinceMs, lastMs: endMs });
      const settlesMs = sinceMs + this.settleMs;
      if (this.settleMs === 0 || settlesMs <= startMs) result.settled.push(file);
      else result.nextMs = Math.min(result.nextMs ?? Infinity, settlesMs);
    }
    result.waiting = this.waiting.size - this.known.size;
    // No cooldown after an empty listing: a new file then waits only for its settle time.
    const wasQuiet = before.size === 0 && result.settled.length === 0;
    this.cooldownEndsMs = wasQuiet ? endMs : endMs + COOLDOWN_PER_LISTING * (endMs - startMs);
    if (endMs >= this.sweepAtMs) result.forgotten = this.sweep(endMs);
    result.settled.sort(inOrderOfTaking);
    return result;
  }

  /** How much longer to wait before the next listing. A slow listing gives a long cooldown. */
  cooldownMs(nowMs: number): number {
    return Math.max(0, this.cooldownEndsMs - nowMs);
  }

  /** The store has these files. Unless they are `kept`, a file that is listed under one of their names is a new one. */
  taken(files: MailFile[], kept: boolean): void {
    for (const path of files.map(keyOf)) {
      const seen = this.waiting.get(path);
      this.waiting.delete(path);
      if (kept && seen) this.kept.set(path, seen);
      else this.kept.delete(path);
    }
  }

  /**
   * Of the `passed` files, the store has just `taken` some and knew the others. Known files do not count as waiting,
   * but are offered again, since their claim may yet fail. Returns how many of the `passed` counted as waiting until
   * now.
   */
  noteTakeResult(passed: MailFile[], taken: MailFile[]): number {
    const counted = passed.filter((file) => !this.known.has(keyOf(file))).length;
    for (const file of passed) this.known.set(keyOf(file), file.version);
    for (const file of taken) this.known.delete(keyOf(file));
    return counted;
  }

  private sweep(nowMs: number): string[] {
    this.sweepAtMs = nowMs + SWEEP_EVERY_MS;
    const gone: string[] = [];
    for (const [path, { lastMs }] of this.kept) {
      if (nowMs - lastMs < FORGET_AFTER_MS) continue;
      this.kept.delete(path);
      gone.push(path);
    }
    return gone;
  }
}
