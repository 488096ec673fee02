import type { DeadLetter } from '../dead-letters/dead-letter';
import type { Position } from '../items/entry';
import type { Layout } from '../layout';

/** Rows of a bulk, side by side in its blob, that may all join one batch. */
export interface Slice {
  /** Its place in `layouts`. */
  layout: number;
  key: string;
  envelope?: string;
  params?: string;
  /** The message's place in the intake, where messages never share a batch. */
  message?: number;
  expect?: number;
  /** Its last row matched `until`. */
  last?: boolean;
  row: number;
  count: number;
  offset: number;
}

/**
 * Which items a bulk holds, as triples: a message's index in the intake, the `n` of its first item here, and the
 * number of items. An item's ordinal is its index among all of these, from 0.
 */
export type Spans = number[];

/** All that the repository needs to assign a bulk without its payload. A row is an item as one destination gets it. */
export interface Manifest {
  id: string;
  route: string;
  intake: string;
  /** Absent if it has no rows. */
  blob?: string;
  from: Position;
  to: Position;
  /** Its messages are requests, whose callers wait for an outcome of each item. */
  requests: boolean;
  spans: Spans;
  /** Items that were not counted before, as a retried one was. */
  newItems: number;
  layouts: Layout[];
  slices: Slice[];

  // By row.
  sizes: number[];
  ordinals: number[];
  records?: number[];
  totals?: (Record<string, string> | null)[];

  /** Each with its message's place and its number. They are no items, so their rows have ordinals below 0. */
  acknowledgements?: [message: number, number: number][];
  dropped: number[];
  /** A dead message has no ordinal. */
  dead: { ordinal?: number; message: number; letter: DeadLetter }[];
  /** `only` has the items that are tried again for some destinations alone. */
  dedupe?: { forMs: number; ordinals: number[]; keys: string[]; only?: [ordinal: number, destinations: string[]][] };
  index: [ordinal: number, name: string, value: string][];
  /** By ordinal, the names of the raw items that were members of their messages. */
  members?: Record<number, string>;
}

/** For the one at a place in `acknowledgements`. It also turns that ordinal back into the place. */
export function ordinalOfAcknowledgement(place: number): number {
  return -1 - place;
}

/** For each ordinal, its message's place and its `n`. */
export function expandSpans(spans: Spans): { messages: number[]; ns: number[] } {
  const messages: number[] = [];
  const ns: number[] = [];
  for (let at = 0; at < spans.length; at += 3) {
    for (let step = 0; step < (spans[at + 2] as number); step++) {
      messages.push(spans[at] as number);
      ns.push((spans[at + 1] as number) + step);
    }
  }
  return { messages, ns };
}

/** Names a message within its route, for the batches that are open for it alone. */
export function messageTag(intake: string, place: number): string {
  return `${intake}-${place}`;
}

/** A slot: the key under which at most one batch is open. It is JSON, and so has no line break. */
export function slotOf(destination: string, key: string, message?: string): string {
  return JSON.stringify(message === undefined ? [destination, key] : [destination, key, message]);
}

export function slotOfSlice({ layouts, intake }: Manifest, slice: Slice): string {
  const tag = slice.message === undefined ? undefined : messageTag(intake, slice.message);
  return slotOf((layouts[slice.layout] as Layout).destination, slice.key, tag);
}

/** One item's names and values. The entries are in the order of their ordinals. */
export function indexOfItem(index: Manifest['index'], ordinal: number): [name: string, value: string][] {
  let [first, end] = [0, index.length];
  while (first < end) {
    const middle = (first + end) >> 1;
    if ((index[middle]?.[0] as number) < ordinal) first = middle + 1;
    else end = middle;
  }
  while (index[end]?.[0] === ordinal) end++;
  return index.slice(first, end).map(([, name, value]) => [name, value]);
}
