import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Placement } from './batcher';
import type { Manifest } from './manifest';

/** What became of an assigned bulk's items. It is all that is kept of them: an item has no record of its own. */
export interface BulkTrace extends Pick<Manifest, 'from' | 'to' | 'spans' | 'ordinals' | 'dropped' | 'index'> {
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

/** Below this, compressing costs more time than it saves room. */
const PLAIN_BYTES = 2048;
const OPENING_BRACE = 0x7b;
const DEFLATED = Buffer.from([0]);

/** Each number as its difference from the one `stride` before it, which compresses to about a byte for each item. */
function differences(numbers: number[], stride: number): number[] {
  return numbers.map((number, at) => (at < stride ? number : number - (numbers[at - stride] as number)));
}

function sums(numbers: number[], stride: number): void {
  for (let at = stride; at < numbers.length; at++) (numbers[at] as number) += numbers[at - stride] as number;
}

export function encodeTrace(trace: BulkTrace): Buffer {
  const compact = { ...trace, ordinals: differences(trace.ordinals, 1), spans: differences(trace.spans, 3) };
  const text = Buffer.from(JSON.stringify(compact));
  return text.length < PLAIN_BYTES ? text : Buffer.concat([DEFLATED, deflateRawSync(text, { level: 1 })]);
}

export function decodeTrace(stored: Buffer): BulkTrace {
  const text = stored[0] === OPENING_BRACE ? stored : inflateRawSync(stored.subarray(DEFLATED.length));
  const trace = JSON.parse(text.toString()) as BulkTrace;
  sums(trace.ordinals, 1);
  sums(trace.spans, 3);
  return trace;
}
