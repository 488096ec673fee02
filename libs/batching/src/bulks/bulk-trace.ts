import type { Placement } from '../batches/batcher';
import type { Manifest } from './manifest';
import { packJson, unpackJson } from './packed-json';

/** What became of an assigned bulk's items. It is all that is kept of them: an item has no record of its own. */
export interface BulkTrace extends Pick<
  Manifest,
  'blob' | 'from' | 'to' | 'spans' | 'ordinals' | 'dropped' | 'index' | 'members' | 'acknowledgements'
> {
  splitMs: number;
  assignedMs: number;
  /** The rows of each destination. A row without a placement is a duplicate, or was cancelled. */
  rows: [destination: string, row: number, count: number][];
  placements: Placement[];
  /** The rows whose destination had the item already, where the item is not a duplicate as a whole. */
  repeatedRows?: number[];
  /** Ordinals. */
  duplicates: number[];
  dead: number[];
  /** Places in the intake. */
  deadMessages: number[];
}

/** Each number as its difference from the one `stride` before it, which compresses to about a byte for each item. */
function differences(numbers: number[], stride: number): number[] {
  return numbers.map((number, at) => (at < stride ? number : number - (numbers[at - stride] as number)));
}

function sums(numbers: number[], stride: number): void {
  for (let at = stride; at < numbers.length; at++) (numbers[at] as number) += numbers[at - stride] as number;
}

export function encodeTrace(trace: BulkTrace): Buffer {
  const compact = { ...trace, ordinals: differences(trace.ordinals, 1), spans: differences(trace.spans, 3) };
  return packJson(compact, 1);
}

export function decodeTrace(stored: Buffer): BulkTrace {
  const trace = unpackJson<BulkTrace>(stored);
  sums(trace.ordinals, 1);
  sums(trace.spans, 3);
  return trace;
}
