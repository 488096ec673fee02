import { ItemError, MessageError } from '#core';
import { overLimit } from '../faults';
import type { Consume } from '../text/byte-stream';
import { isFilledWith, type Charset } from './layout';
import { prefixedLength, PREFIX_BYTES } from './record-ends';
import type { RecordKind } from './record-reader';

/** Takes the records of one message. `start` and `end` bound a record without its line end. */
export interface RecordSink {
  /** The kind of the next record, if it has these bytes. */
  kindOf(bytes: Buffer, start: number, end: number): RecordKind | undefined;
  record(bytes: Buffer, start: number, end: number, number: number): void;
  /** A record that cannot be handed over, as it stands in the file. `content` is empty if it is too large to keep. */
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

function lengthOf({ length, lengthAt }: RecordKind, bytes: Buffer, start: number): number | ItemError {
  try {
    return lengthAt ? lengthAt(bytes, start) : length;
  } catch (error) {
    if (error instanceof ItemError) return error;
    throw error;
  }
}

function cutShort(sink: RecordSink, rest: Buffer, length: number, number: number): void {
  sink.badRecord(`record ${number} is cut short: it has ${rest.length} of ${length} bytes`, rest, number);
}

/** For records with a length prefix. One counts only once the next prefix, or the end, has shown that its own is right. */
export function prefixCutter(): (sink: RecordSink) => Consume {
  return (sink) => {
    let number = 0;
    return (bytes, last) => {
      let start = 0;
      while (start < bytes.length) {
        const end = start + checkedPrefix(bytes, start, number + 1);
        if (!last && end + PREFIX_BYTES > bytes.length) break;
        checkedPrefix(bytes, end, ++number + 1);
        const first = start + PREFIX_BYTES;
        if (end > bytes.length) cutShort(sink, bytes.subarray(start), end - start, number);
        else if (end > first) {
          if (number === 1 && isBlock(bytes.subarray(first, end)) && sink.kindOf(bytes, first, end)?.rawOffset !== 0) {
            throw new MessageError('its records are in blocks with a prefix (BDW); transfer it with RDWs alone');
          }
          sink.record(bytes, first, end, number);
        }
        start = end;
      }
      return Math.min(start, bytes.length);
    };
  };
}

/** The length of the record at `start` with its prefix, or that of a prefix if the bytes end within it. */
function checkedPrefix(bytes: Buffer, start: number, number: number): number {
  const length = start + PREFIX_BYTES > bytes.length ? PREFIX_BYTES : prefixedLength(bytes, start);
  if (length) return length;
  const hex = bytes.toString('hex', start, start + PREFIX_BYTES).toUpperCase();
  throw new MessageError(
    `record ${number} starts with ${hex} (hexadecimal), which is no RDW: two bytes with the length, these four included, ` +
      'and two of zero; check "newline", and that the transfer was binary and kept the RDWs',
  );
}

function isBlock(content: Buffer): boolean {
  let at = 0;
  while (at < content.length) at += prefixedLength(content, at) ?? Infinity;
  return at === content.length;
}

/** For records with nothing between them. */
export function lengthCutter({ kinds, charset }: CutRules): (sink: RecordSink) => Consume {
  const ends = lineEnds(charset);
  const lookBytes = Math.max(...kinds.map(({ length }) => length)) + TAIL_BYTES;
  const isOneLength = kinds.every(({ length, lengthAt }) => !lengthAt && length === kinds[0]?.length);
  const sharedLength = isOneLength ? kinds[0]?.length : undefined;
  const isTail = (rest: Buffer) => rest.every((byte) => ends[byte] === 1 || byte === END_OF_FILE);
  return (sink) => {
    let number = 0;
    return (bytes, last) => {
      let start = 0;
      while (bytes.length - start > (last ? 0 : lookBytes)) {
        const left = bytes.length - start;
        const kind = sink.kindOf(bytes, start, bytes.length);
        const length = kind ? lengthOf(kind, bytes, start) : sharedLength;
        const mayBeData = kind?.rawOffset === 0 && typeof length === 'number' && left >= length;
        if (!mayBeData && left <= TAIL_BYTES && isTail(bytes.subarray(start))) break;
        number++;
        if (kind?.rawOffset !== 0 && ends[bytes[start] as number]) {
          throw new MessageError(`record ${number} starts with a line end; set "newline" to lf, or check the widths`);
        }
        if (!length) throw new MessageError(`record ${number} matches no "equals", so its length is not known`);
        if (length instanceof ItemError) {
          throw new MessageError(
            `record ${number}: ${length.message}, so its length is not known; if all records have one length, set "length"`,
          );
        }
        if (left >= length) sink.record(bytes, start, start + length, number);
        else cutShort(sink, bytes.subarray(start), length, number);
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
    const length = lengthOf(kind, bytes, start);
    if (length instanceof ItemError) return end;
    const full = start + length;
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
