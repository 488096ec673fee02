import { ItemError, UsageError, type Fields } from '#core';
import { fieldsReader } from './field-reader';
import {
  flattened,
  isFilledWith,
  isNumeric,
  placed,
  rawOffsetOf,
  recordLength,
  totalWidth,
  type Charset,
  type Place,
} from './layout';
import { numberCodec } from './numbers';
import type { Field, FixedReadSettings } from './settings';
import { expander, type Expanded } from './variable-groups';

/** One kind of record. `start` and `end` bound a record without its line end. */
export interface RecordKind {
  /** With every slot in use. */
  length: number;
  /** Where records differ in length: that of the one at `start`. Fails with an `ItemError` if its counts are wrong. */
  lengthAt?: (bytes: Buffer, start: number) => number;
  /** The offset of the first packed or binary field. From there on, any byte may look like a line end. */
  rawOffset: number | undefined;
  /** True if it has a field with `equals`. */
  marked: boolean;
  /** A record of this kind that holds nothing else. */
  blank: Buffer;
  /** True if the fields with `equals` hold their text. */
  matches(bytes: Buffer, start: number, end: number): boolean;
  /** Fails with an `ItemError` that names the field. */
  read(bytes: Buffer, start: number, end: number): Fields;
}

export function recordKind(
  where: string,
  fields: Field[],
  settings: Pick<FixedReadSettings, 'length' | 'newline'>,
  charset: Charset,
): RecordKind {
  const length = recordLength(where, fields, settings.length);
  const read = fieldsReader(fields, charset);
  const expand = expander(fields, charset);
  const rawOffset = rawOffsetOf(fields);
  const needed = neededBytes(fields);
  // A line end among packed or binary bytes is taken for one only if the record has its full length.
  const isExact = rawOffset !== undefined && settings.newline !== 'rdw';
  const shortest = isExact ? length : needed.lastIndexOf(1) + 1;
  const marks = flattened(placed(fields)).flatMap((place) =>
    [...markBytes(place, charset, where)].map((byte, index) => ({ byte, offset: place.offset + index })),
  );
  const blank = Buffer.alloc(length, charset.space);
  for (const { byte, offset } of marks) blank[offset] = byte;

  function readFixed(bytes: Buffer, start: number, end: number): Fields {
    const found = end - start;
    if (found < shortest || !isFilledWith(charset.space, bytes, start + length, end)) throw wrongLength(found, length);
    if (found >= length) return read(bytes, start);
    const padded = Buffer.allocUnsafe(length).fill(charset.space, found);
    bytes.copy(padded, 0, start, end);
    return read(padded, 0);
  }

  function readVariable({ full, stretches, length: used }: Expanded, record: Buffer): Fields {
    const found = record.length;
    const own = settings.length ?? used;
    const lacksNumber = () =>
      stretches.some(({ offset, from, width }) =>
        needed.subarray(offset + Math.max(found - from, 0), offset + width).includes(1),
      );
    if ((found < own && (isExact || lacksNumber())) || !isFilledWith(charset.space, record, own, found)) {
      throw wrongLength(found, own);
    }
    return read(full, 0);
  }

  return {
    length,
    lengthAt: expand && !settings.length ? (bytes, start) => expand(bytes, start, bytes.length).length : undefined,
    blank,
    rawOffset,
    marked: marks.length > 0,
    matches: (bytes, start, end) =>
      marks.every(({ byte, offset }) => byte === (start + offset < end ? bytes[start + offset] : charset.space)),
    read: expand
      ? (bytes, start, end) => readVariable(expand(bytes, start, end), bytes.subarray(start, end))
      : readFixed,
  };
}

function wrongLength(found: number, length: number): ItemError {
  return new ItemError(`it has ${found} bytes, and the layout has ${length}; check the widths, "length" and "newline"`);
}

/** 1 for each byte of a stored number. Editors and transfers drop the spaces that end a line, which only text can do without. */
function neededBytes(fields: Field[]): Buffer {
  const bytes = Buffer.alloc(totalWidth(fields));
  for (const { field, offset, width } of placed(fields)) {
    if (field.fields) bytes.fill(neededBytes(field.fields), offset, offset + width);
    else if (isNumeric(field) && field.type !== 'edited') bytes.fill(1, offset, offset + width);
  }
  return bytes;
}

/** The bytes that `equals` asks for, if the field has it. */
export function markBytes({ field, width }: Place, charset: Charset, where = 'record'): Buffer {
  const { equals } = field;
  if (equals === undefined) return Buffer.alloc(0);
  if (isNumeric(field)) {
    const bytes = Buffer.alloc(width);
    numberCodec(field, charset).write(equals, bytes, 0);
    return bytes;
  }
  if (equals.length > width) throw new UsageError(`"equals: ${equals}" is longer than its field in the ${where}`);
  return charset.encoding.encode(equals.padEnd(width));
}
