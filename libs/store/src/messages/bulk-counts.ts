import type { BulkTrace } from '#batching';

/** Any other bulk's trace is quick to read, or fills a page of the list by itself. */
const FEWEST_ITEMS = 64;
const MOST_MESSAGES = 64;

/** What the list of messages needs of an assigned bulk. The hash `counts:<intake>` has it, by ordinal, for large bulks. */
export interface BulkCounts {
  blob?: string;
  rows: number;
  /** From `workOfBulk`. */
  work: number;
  /** `dropped` includes duplicates, and `dead` are those that died as they were split. */
  messages: [place: number, items: number, dropped: number, dead: number][];
}

/** What reading a bulk's trace takes, in items: an index entry takes several times as long, and so do trips to the store. */
export function workOfBulk(items: number, indexEntries: number): number {
  return items + 4 * indexEntries + 500;
}

type Counted = Pick<BulkTrace, 'blob' | 'spans' | 'ordinals' | 'dropped' | 'index'> &
  Partial<Pick<BulkTrace, 'duplicates' | 'dead'>>;

/** Gives how many of the ordinals lie before `end`, and after the `end` of the call before. */
function counterOf(ordinals: number[]): (end: number) => number {
  const sorted = ordinals.toSorted((a, b) => a - b);
  let passed = 0;
  return (end) => {
    const before = passed;
    while ((sorted[passed] ?? Infinity) < end) passed++;
    return passed - before;
  };
}

export function countsOfBulk({
  blob,
  spans,
  ordinals,
  dropped,
  index,
  duplicates = [],
  dead = [],
}: Counted): BulkCounts {
  const [droppedUpTo, deadUpTo] = [counterOf([...dropped, ...duplicates]), counterOf(dead)];
  const messages: BulkCounts['messages'] = [];
  let end = 0;
  for (let at = 0; at < spans.length; at += 3) {
    const items = spans[at + 2] as number;
    end += items;
    messages.push([spans[at] as number, items, droppedUpTo(end), deadUpTo(end)]);
  }
  return { blob, rows: ordinals.length, work: workOfBulk(end, index.length), messages };
}

/** The JSON to store as a bulk is assigned, if that saves the list from reading its trace. */
export function countsToStore(bulk: Counted): string | undefined {
  if (bulk.spans.length > 3 * MOST_MESSAGES) return undefined;
  const counts = countsOfBulk(bulk);
  return counts.work >= workOfBulk(FEWEST_ITEMS, 0) ? JSON.stringify(counts) : undefined;
}
