import type { BatchHead, Range, Reason } from '#batching';
import type { StoredBatch } from '../delivering/delivering';
import type { GroupHead, StoredGroup } from './groups';

/** What differs between the heads of one group. Its ranges follow, five numbers each, with a place in `blobs` first. */
type EncodedMember = [
  key: string,
  seqStep: number,
  count: number,
  bytes: number,
  records: number,
  openForMs: number,
  reason: Reason,
  totals: BatchHead['totals'] | null,
  params: string | null,
  ...ranges: number[],
];

const FIRST_RANGE = 9;

interface Encoded {
  sealedMs: number;
  blobs: string[];
  entries: EncodedMember[];
}

/** `seqSteps` say how far each batch's `seq` is past the group's. */
export function encodeMembers(heads: BatchHead[], seqSteps: number[]): string {
  const { sealedMs } = heads[0] as BatchHead;
  const blobs = new Map<string, number>();
  const entries = heads.map(({ key, count, bytes, records, openedMs, reason, totals, params, ranges }, at) => {
    const [seqStep, sums] = [seqSteps[at] as number, Object.keys(totals).length > 0 ? totals : null];
    const entry: EncodedMember = [
      key,
      seqStep,
      count,
      bytes,
      records,
      sealedMs - openedMs,
      reason,
      sums,
      params ?? null,
    ];
    for (const range of ranges) {
      if (!blobs.has(range[0])) blobs.set(range[0], blobs.size);
      entry.push(blobs.get(range[0]) as number, range[1], range[2], range[3], range[4]);
    }
    return entry;
  });
  return JSON.stringify({ sealedMs, blobs: [...blobs.keys()], entries } satisfies Encoded);
}

/** The batches of a group, by their place in it. A head is made when it is asked for, as thousands may be in hand. */
export class Members {
  readonly keys: string[];
  private readonly encoded: Encoded;
  private readonly ids: string[];
  private readonly destination: string;
  private readonly layout: string;

  constructor(text: string, { ids, destination, head }: StoredGroup) {
    this.encoded = JSON.parse(text) as Encoded;
    this.keys = this.encoded.entries.map((entry) => entry[0]);
    this.ids = ids.split(' ');
    this.destination = destination;
    this.layout = (JSON.parse(head) as GroupHead).layout;
  }

  /** It has several items, and they are delivered one by one. */
  isRun(at: number): boolean {
    const entry = this.encoded.entries[at] as EncodedMember;
    return entry[6] === 'none' && entry[2] > 1;
  }

  headOf(at: number): BatchHead {
    const { sealedMs, blobs, entries } = this.encoded;
    const entry = entries[at] as EncodedMember;
    const ranges: Range[] = [];
    for (let next = FIRST_RANGE; next < entry.length; next += 5) {
      const blob = blobs[entry[next] as number];
      ranges.push([blob, entry[next + 1], entry[next + 2], entry[next + 3], entry[next + 4]] as Range);
    }
    return {
      id: this.ids[at] as string,
      destination: this.destination,
      layout: this.layout,
      key: entry[0],
      params: entry[8] ?? undefined,
      count: entry[2],
      bytes: entry[3],
      records: entry[4],
      totals: entry[7] ?? {},
      openedMs: sealedMs - entry[5],
      ranges,
      pages: 0,
      sealedMs,
      reason: entry[6],
      each: entry[6] === 'none' || undefined,
    };
  }

  /** The record that a batch would have by itself, in the present attempt at its group. */
  recordOf(at: number, { destination, seq, attempts }: StoredGroup): StoredBatch {
    const { 1: seqStep, 2: count, 3: bytesLeft } = this.encoded.entries[at] as EncodedMember;
    return { destination, head: '', state: 'pending', count, done: 0, bytesLeft, seq: seq + seqStep, attempts };
  }
}
