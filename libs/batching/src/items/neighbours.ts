import { shortHash, stringifyJson, type Item } from '#core';

/** The records around an unreadable one. Its dead letter keeps them, to recognise them in a correction. */
export interface Neighbours {
  /** Of the nearest readable records before and after it. Empty and `complete` means that it was the only record. */
  fingerprints: string[];
  /** The records on both sides of it were readable, or there were none. */
  complete?: true;
}

/** The same for the same values, however they were quoted or encoded. */
export function fingerprintOf({ value }: Item): string {
  return shortHash(stringifyJson(value), 12);
}

/** Unreadable records in a row. Their letters share `neighbours`, which is filled in as reading goes on. */
export class UnreadableRun {
  readonly neighbours: Neighbours;
  count = 0;

  constructor(before: Item | undefined) {
    this.neighbours = { fingerprints: before ? [fingerprintOf(before)] : [] };
  }

  /** At the next readable record, or without one at the end of the message. */
  end(after?: Item): void {
    if (after) this.neighbours.fingerprints.push(fingerprintOf(after));
    if (this.count === 1) this.neighbours.complete = true;
  }
}
