import type { MailFile } from '#connectors';
import { keyOf } from '#store';

/** A share that is not mounted lists as empty, so a kept file has to be missing for this long before it is forgotten. */
const FORGET_AFTER_MS = 24 * 3_600_000;
const SWEEP_EVERY_MS = 60_000;
/** Without a rest, a server that has a crowd of files to list would list them all again for each new one. */
const REST_PER_LISTING = 4;

interface Sighting {
  version: string;
  sinceMs: number;
  lastMs: number;
}

export interface Look {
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
  private waiting = new Map<string, Sighting>();
  /** Files that were taken, and stay in the mailbox. A listing may leave them out. */
  private readonly kept = new Map<string, Sighting>();
  /** The versions of files that the store had already, such as those that were kept under an earlier `after`. */
  private known = new Map<string, string>();
  private sweepAtMs = 0;
  private restedAtMs = 0;

  readonly isKept = (path: string): boolean => this.kept.has(path);

  constructor(private readonly settleMs: number) {}

  /** `startMs` and `endMs` enclose the listing: a file was seen at some time between them. */
  look(files: MailFile[], startMs: number, endMs: number): Look {
    const look: Look = { settled: [], waiting: 0, forgotten: [] };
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
      if (this.settleMs === 0 || settlesMs <= startMs) look.settled.push(file);
      else look.nextMs = Math.min(look.nextMs ?? Infinity, settlesMs);
    }
    look.waiting = this.waiting.size - this.known.size;
    // What comes into a quiet mailbox waits only to settle.
    const wasQuiet = before.size === 0 && look.settled.length === 0;
    this.restedAtMs = wasQuiet ? endMs : endMs + REST_PER_LISTING * (endMs - startMs);
    if (endMs >= this.sweepAtMs) look.forgotten = this.sweep(endMs);
    look.settled.sort((a, b) => a.modifiedMs - b.modifiedMs || (a.path < b.path ? -1 : 1));
    return look;
  }

  /** How much longer the mailbox should be left alone, for the time that its last listing took. */
  restMs(nowMs: number): number {
    return Math.max(0, this.restedAtMs - nowMs);
  }

  /** The store has these files. Unless they are `kept`, a file that is listed under one of their names is a new one. */
  taken(files: MailFile[], kept: boolean): void {
    for (const path of files.map(keyOf)) {
      const sighting = this.waiting.get(path);
      this.waiting.delete(path);
      if (kept && sighting) this.kept.set(path, sighting);
      else this.kept.delete(path);
    }
  }

  /**
   * The store has `taken` some of the files that it `passed`, and had the others already. Those do not count as waiting,
   * but are offered again, since a claim on them may yet fail. Gives how many of all these counted until now.
   */
  noteAnswer(passed: MailFile[], taken: MailFile[]): number {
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
