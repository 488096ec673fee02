import { decimalValue, ItemError, ownField, setField, UsageError, type Fields, type Value } from '#core';
import { failedAt } from '../faults';
import { misfit } from '../text/encoding';
import { fieldText } from '../text/field-text';
import { isFilledWith, isRightAligned, padByte, placed, recordLength, totalWidth, type Charset } from './layout';
import { numberCodec } from './numbers';
import type { ReadField } from './settings';

/** One kind of record. `start` and `end` bound a record without its line end. */
export interface RecordKind {
  length: number;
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

type ReadValue = (bytes: Buffer, at: number, earlier: Fields) => Value;

export function recordKind(
  where: string,
  fields: ReadField[],
  given: number | undefined,
  charset: Charset,
): RecordKind {
  const length = recordLength(where, fields, given);
  const read = fieldsReader(fields, charset);
  const places = placed(fields);
  const rawOffset = places.find(({ field }) => hasType(field, ['packed', 'binary']))?.offset;
  const lastNumber = places.findLast(({ field }) => hasType(field, ['zoned']));
  // Editors and transfers drop the spaces that end a line, which only text can do without.
  const shortest = rawOffset !== undefined ? length : lastNumber ? lastNumber.offset + lastNumber.width : 0;
  const marks = places.flatMap(({ field: { equals }, offset, width }) => {
    if (equals === undefined) return [];
    if (equals.length > width) throw new UsageError(`"equals: ${equals}" is longer than its field in the ${where}`);
    return [...charset.encoding.encode(equals.padEnd(width))].map((byte, index) => ({ byte, offset: offset + index }));
  });
  const blank = Buffer.alloc(length, charset.space);
  for (const { byte, offset } of marks) blank[offset] = byte;
  return {
    length,
    blank,
    rawOffset,
    marked: marks.length > 0,
    matches: (bytes, start, end) =>
      marks.every(({ byte, offset }) => byte === (start + offset < end ? bytes[start + offset] : charset.space)),
    read(bytes, start, end) {
      const found = end - start;
      if (found < shortest || !isFilledWith(charset.space, bytes, start + length, end)) {
        throw new ItemError(
          `it has ${found} bytes, and the layout has ${length}; check the widths, "length" and "newline"`,
        );
      }
      if (found >= length) return read(bytes, start);
      const padded = Buffer.allocUnsafe(length).fill(charset.space, found);
      bytes.copy(padded, 0, start, end);
      return read(padded, 0);
    },
  };
}

function hasType({ type = 'text', fields = [] }: ReadField, types: string[]): boolean {
  return types.includes(type) || fields.some((field) => hasType(field, types));
}

function fieldsReader(fields: ReadField[], charset: Charset): (bytes: Buffer, at: number) => Fields {
  const names = new Set<string>();
  const columns = placed(fields).flatMap(({ field, offset, width }) => {
    const { name, count } = field;
    if (name === undefined) return [];
    if (names.has(name)) throw new UsageError(`two fields are named "${name}"; leave out the name of a filler`);
    if (count !== undefined && !names.has(count)) {
      throw new UsageError(`"count: ${count}" of the group "${name}" does not name a field before it`);
    }
    names.add(name);
    return [{ name, offset, read: valueReader(field, width, charset) }];
  });
  return (bytes, at) => {
    const values: Fields = {};
    for (const { name, offset, read } of columns) {
      try {
        setField(values, name, read(bytes, at + offset, values));
      } catch (error) {
        throw failedAt(`field "${name}"`, error);
      }
    }
    return values;
  };
}

function valueReader(field: ReadField, width: number, charset: Charset): ReadValue {
  if (field.fields) return groupReader(field, field.fields, charset);
  if ((field.type ?? 'text') === 'text') return textReader(field, width, charset);
  const codec = numberCodec(field, charset);
  return (bytes, at) => {
    const decimal = codec.read(bytes, at);
    return decimal === null ? null : decimalValue(decimal);
  };
}

function textReader(field: ReadField, width: number, charset: Charset): ReadValue {
  const { encoding } = charset;
  const right = isRightAligned(field);
  // A zero may be part of the value, so it is never taken for padding.
  const pad = String(field.pad) === '0' ? charset.space : padByte(field, charset);
  return (bytes, at) => {
    let start = at;
    let end = at + width;
    if (right) while (start < end && (bytes[start] === pad || bytes[start] === 0)) start++;
    else while (start < end && (bytes[end - 1] === pad || bytes[end - 1] === 0)) end--;
    const text = encoding.decode(bytes, start, end);
    if (text === undefined) throw new ItemError(`it ${misfit(encoding)}`);
    return text;
  };
}

function groupReader({ repeat = 0, count }: ReadField, fields: ReadField[], charset: Charset): ReadValue {
  const read = fieldsReader(fields, charset);
  const slotBytes = totalWidth(fields);
  return (bytes, at, earlier) => {
    const said = count === undefined ? repeat : fieldText(ownField(earlier, count) ?? null);
    const used = Number(said);
    if (!Number.isInteger(used) || used < 0 || used > repeat) {
      throw new ItemError(`"${count}" is ${said}, and the group has ${repeat} slots`);
    }
    const entries: Value[] = [];
    for (let slot = 0; slot < used; slot++) entries.push(read(bytes, at + slot * slotBytes));
    return entries;
  };
}
