import type { BatchHead, Range, Reason } from '#batching';
import type { StoredBatch } from '../delivering/delivering';
import type { GroupHead, StoredGroup } from './groups';

/** What differs between the heads of one group. Thousands may be in hand, so no batch has an object of its own here. */
interface Encoded {
  sealedMs: number;
  keys: string[];
  /** The names of blobs and reasons, which the numbers give by their place. */
  names: string[];
  /** `FIELDS` for each batch. */
  numbers: number[];
  /** Five numbers for each. */
  ranges: number[];
  /** By place, for the batches that have any. */
  totals: Record<number, BatchHead['totals']>;
  params: Record<number, string>;
}

const FIELDS = 8;
const [SEQ_STEP, COUNT, BYTES, RECORDS, OPEN_FOR_MS, REASON, RANGES_START, RANGES_END] = [0, 1, 2, 3, 4, 5, 6, 7];

/** `seqSteps` say how far each batch's `seq` is past the group's. */
export function encodeMembers(heads: BatchHead[], seqSteps: number[]): string {
  const { sealedMs } = heads[0] as BatchHead;
  const encoded: Encoded = { sealedMs, keys: [], names: [], numbers: [], ranges: [], totals: {}, params: {} };
  const places = new Map<string, number>();
  const placeOf = (name: string): number => {
    if (!places.has(name)) places.set(name, encoded.names.push(name) - 1);
    return places.get(name) as number;
  };
  heads.forEach(({ key, count, bytes, records, openedMs, reason, totals, params, ranges }, at) => {
    const start = encoded.ranges.length;
    for (const range of ranges) encoded.ranges.push(placeOf(range[0]), range[1], range[2], range[3], range[4]);
    const [seqStep, end] = [seqSteps[at] as number, encoded.ranges.length];
    encoded.keys.push(key);
    encoded.numbers.push(seqStep, count, bytes, records, sealedMs - openedMs, placeOf(reason), start, end);
    if (Object.keys(totals).length > 0) encoded.totals[at] = totals;
    if (params !== undefined) encoded.params[at] = params;
  });
  return JSON.stringify(encoded);
}

/** The batches of a group, by their place in it. A head is made when it is asked for. */
export class Members {
  readonly keys: string[];
  private readonly encoded: Encoded;
  private readonly ids: string[];
  private readonly destination: string;
  private readonly layout: string;

  constructor(text: string, { ids, destination, head }: StoredGroup) {
    this.encoded = JSON.parse(text) as Encoded;
    this.keys = this.encoded.keys;
    this.ids = ids.split(' ');
    this.destination = destination;
    this.layout = (JSON.parse(head) as GroupHead).layout;
  }

  /** It has several items, and they are delivered one by one. */
  isRun(at: number): boolean {
    return this.field(at, COUNT) > 1 && this.reasonOf(at) === 'none';
  }

  headOf(at: number): BatchHead {
    const { sealedMs, totals, params } = this.encoded;
    const reason = this.reasonOf(at);
    return {
      id: this.ids[at] as string,
      destination: this.destination,
      layout: this.layout,
      key: this.keys[at] as string,
      params: params[at],
      count: this.field(at, COUNT),
      bytes: this.field(at, BYTES),
      records: this.field(at, RECORDS),
      totals: totals[at] ?? {},
      openedMs: sealedMs - this.field(at, OPEN_FOR_MS),
      ranges: this.rangesOf(at),
      pages: 0,
      sealedMs,
      reason,
      each: reason === 'none' || undefined,
    };
  }

  /** The record that a batch would have by itself, in the present attempt at its group. */
  recordOf(at: number, { destination, seq, attempts }: StoredGroup): StoredBatch {
    return {
      destination,
      head: '',
      state: 'pending',
      count: this.field(at, COUNT),
      done: 0,
      bytesLeft: this.field(at, BYTES),
      seq: seq + this.field(at, SEQ_STEP),
      attempts,
    };
  }

  private field(at: number, field: number): number {
    return this.encoded.numbers[at * FIELDS + field] as number;
  }

  private reasonOf(at: number): Reason {
    return this.encoded.names[this.field(at, REASON)] as Reason;
  }

  private rangesOf(at: number): Range[] {
    const { names, ranges } = this.encoded;
    const own = new Array<Range>((this.field(at, RANGES_END) - this.field(at, RANGES_START)) / 5);
    for (let place = 0, next = this.field(at, RANGES_START); place < own.length; place++, next += 5) {
      const blob = names[ranges[next] as number];
      own[place] = [blob, ranges[next + 1], ranges[next + 2], ranges[next + 3], ranges[next + 4]] as Range;
    }
    return own;
  }
}
