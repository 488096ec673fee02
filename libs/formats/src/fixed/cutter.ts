import { MessageError } from '#core';
import { overLimit } from '../faults';
import type { Consume } from '../text/byte-stream';
import { isFilledWith, type Charset } from './layout';
import type { RecordKind } from './record-reader';

/** Takes the records of one message. `start` and `end` bound a record without its line end. */
export interface RecordSink {
  /** The kind of the next record, if it has these bytes. */
  kindOf(bytes: Buffer, start: number, end: number): RecordKind | undefined;
  record(bytes: Buffer, start: number, end: number, number: number): void;
  /** A record that cannot be handed over. `content` is empty if it is too large to keep. */
  badRecord(error: string, content: Buffer, number: number): void;
}

export interface CutRules {
  kinds: RecordKind[];
  charset: Charset;
  maxItemBytes: number;
}

const CR = 0x0d;
/** Old transfer programs end a file with it. */
const END_OF_FILE = 0x1a;
/** CR, LF and `END_OF_FILE`. */
const TAIL_BYTES = 3;

/** 1 for each byte that ends a line. An EBCDIC file may have its own LF or NL, or the LF of ASCII. */
function lineEnds({ ebcdic }: Charset): Uint8Array {
  const table = new Uint8Array(256);
  for (const byte of ebcdic ? [CR, 0x0a, 0x25, 0x15] : [CR, 0x0a]) table[byte] = 1;
  return table;
}

/** For records with nothing between them. */
export function lengthCutter({ kinds, charset }: CutRules): (sink: RecordSink) => Consume {
  const ends = lineEnds(charset);
  const lookBytes = Math.max(...kinds.map(({ length }) => length)) + TAIL_BYTES;
  const sharedLength = kinds.every(({ length }) => length === kinds[0]?.length) ? kinds[0]?.length : undefined;
  const isTail = (rest: Buffer) => rest.every((byte) => ends[byte] === 1 || byte === END_OF_FILE);
  return (sink) => {
    let number = 0;
    return (bytes, last) => {
      let start = 0;
      while (bytes.length - start > (last ? 0 : lookBytes)) {
        const left = bytes.length - start;
        const kind = sink.kindOf(bytes, start, bytes.length);
        const length = kind?.length ?? sharedLength;
        const mayBeData = kind?.rawOffset === 0 && left >= kind.length;
        if (!mayBeData && left <= TAIL_BYTES && isTail(bytes.subarray(start))) break;
        number++;
        if (kind?.rawOffset !== 0 && ends[bytes[start] as number]) {
          throw new MessageError(`record ${number} starts with a line end; set "newline" to lf, or check the widths`);
        }
        if (!length) throw new MessageError(`record ${number} matches no "equals", so its length is not known`);
        if (left >= length) sink.record(bytes, start, start + length, number);
        else
          sink.badRecord(
            `record ${number} is cut short: it has ${left} of ${length} bytes`,
            bytes.subarray(start),
            number,
          );
        start += length;
      }
      return Math.min(start, bytes.length);
    };
  };
}

/** For records that end in a line break. One with packed or binary fields is cut by its length, where that fits. */
export function lineCutter({ kinds, charset, maxItemBytes }: CutRules): (sink: RecordSink) => Consume {
  const ends = lineEnds(charset);
  const rawLengths = kinds.flatMap(({ length, rawOffset }) => (rawOffset === undefined ? [] : [length]));
  const lookBytes = rawLengths.length > 0 ? Math.max(...rawLengths) + TAIL_BYTES : 0;

  function endOf(sink: RecordSink, bytes: Buffer, start: number): number {
    let end = start;
    while (end < bytes.length && ends[bytes[end] as number] === 0) end++;
    const kind = lookBytes > 0 ? sink.kindOf(bytes, start, bytes.length) : undefined;
    if (kind?.rawOffset === undefined || end < start + kind.rawOffset) return end;
    const full = start + kind.length;
    return full === bytes.length || ends[bytes[full] ?? 0] === 1 ? full : end;
  }

  return (sink) => {
    let number = 0;
    let skipping = false;
    return (bytes, last) => {
      let start = 0;
      while (bytes.length - start > (last ? 0 : lookBytes)) {
        let end = skipping ? bytes.findIndex((byte) => ends[byte] === 1) : endOf(sink, bytes, start);
        if (end < 0) end = bytes.length;
        if (!skipping && end - start > maxItemBytes) {
          sink.badRecord(
            `record ${number + 1} ${overLimit(maxItemBytes)}, or check "newline"`,
            Buffer.alloc(0),
            number + 1,
          );
          skipping = true;
        }
        if (!last && end >= bytes.length - 1) return skipping ? end : start;
        number++;
        const size = end === bytes.length && bytes[end - 1] === END_OF_FILE && lookBytes === 0 ? end - 1 : end;
        if (!skipping && !isBlank(bytes, start, size, charset.space)) sink.record(bytes, start, size, number);
        skipping = false;
        start = end + (bytes[end] === CR && bytes[end + 1] !== CR && ends[bytes[end + 1] ?? 0] === 1 ? 2 : 1);
      }
      return Math.min(start, bytes.length);
    };
  };
}

function isBlank(bytes: Buffer, start: number, end: number, space: number): boolean {
  if (end === bytes.length && end - start === 1 && bytes[start] === END_OF_FILE) return true;
  return isFilledWith(space, bytes, start, end);
}
