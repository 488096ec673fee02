import type { MailFile } from '#connectors';

/** A share that is not mounted lists as empty, so a kept file has to be missing for this long before it is forgotten. */
const FORGET_AFTER_MS = 24 * 3_600_000;

interface Sighting {
  version: string;
  sinceMs: number;
  lastMs: number;
  /** It was taken, and stays in the mailbox. */
  kept?: true;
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
  private readonly sightings = new Map<string, Sighting>();

  constructor(private readonly settleMs: number) {}

  /** `startMs` and `endMs` enclose the listing: a file was seen at some time between them. */
  look(files: MailFile[], startMs: number, endMs: number): Look {
    const look: Look = { settled: [], waiting: 0, forgotten: [] };
    for (const file of files) {
      let sighting = this.sightings.get(file.path);
      if (sighting?.version !== file.version) {
        this.sightings.set(file.path, (sighting = { version: file.version, sinceMs: endMs, lastMs: endMs }));
      }
      sighting.lastMs = endMs;
      if (sighting.kept) continue;
      look.waiting++;
      const settlesMs = sighting.sinceMs + this.settleMs;
      if (this.settleMs === 0 || settlesMs <= startMs) look.settled.push(file);
      else look.nextMs = Math.min(look.nextMs ?? Infinity, settlesMs);
    }
    for (const [path, { lastMs, kept }] of this.sightings) {
      if (lastMs === endMs || (kept && endMs - lastMs < FORGET_AFTER_MS)) continue;
      this.sightings.delete(path);
      if (kept) look.forgotten.push(path);
    }
    look.settled.sort((a, b) => a.modifiedMs - b.modifiedMs || (a.path < b.path ? -1 : 1));
    return look;
  }

  /** The store has these files. Unless they are `kept`, a file that is listed under one of their names is a new one. */
  taken(files: MailFile[], kept: boolean): void {
    for (const { path } of files) {
      const sighting = this.sightings.get(path);
      if (kept && sighting) sighting.kept = true;
      else this.sightings.delete(path);
    }
  }
}
