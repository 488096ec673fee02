import { formatSize, UsageError } from '#core';
import { isCodePage } from '../text/code-pages';
import { encodingNamed, type Encoding } from '../text/encoding';
import { MAX_RECORD_BYTES, type Field, type Storage } from './settings';

/** An encoding, with the bytes that fields are built from. */
export interface Charset {
  encoding: Encoding;
  ebcdic: boolean;
  /** The byte of each ASCII character. */
  ascii: Buffer;
  space: number;
}

export function charsetOf(name: string): Charset {
  const encoding = encodingNamed(name);
  const ebcdic = isCodePage(name);
  const codes = Buffer.from([...Array(128).keys()]);
  const ascii = ebcdic ? encoding.encode(codes.toString('latin1')) : codes;
  return { encoding, ebcdic, ascii, space: ascii[0x20] as number };
}

export interface Place {
  field: Field;
  offset: number;
  width: number;
}

export function widthOf({ type, width, digits = 0, sign, repeat = 1, fields, either }: Field): number {
  if (either) return Math.max(...either.map(widthOf));
  if (fields) return repeat * totalWidth(fields);
  if (width) return width;
  if (type === 'packed') return (digits >> 1) + 1;
  if (type === 'binary') return digits <= 4 ? 2 : digits <= 9 ? 4 : 8;
  return sign === 'leading' || sign === 'trailing' ? digits + 1 : digits;
}

export function totalWidth(fields: Field[]): number {
  return fields.reduce((sum, field) => sum + widthOf(field), 0);
}

/** Each field with its offset in bytes. */
export function placed(fields: Field[], start = 0): Place[] {
  let end = start;
  return fields.map((field) => {
    const width = widthOf(field);
    end += width;
    return { field, offset: end - width, width };
  });
}

/** The places of a group's fields in its first slot, or of alternatives. */
export function membersOf({ field: { fields = [], either }, offset }: Place): Place[] {
  return either ? either.flatMap((one) => placed([one], offset)) : placed(fields, offset);
}

/** The single fields and the repeating groups, with other groups and alternatives taken apart. */
export function flattened(places: Place[]): Place[] {
  return places.flatMap((place) => {
    const { fields, either, repeat } = place.field;
    return (fields ?? either) && !repeat ? flattened(membersOf(place)) : place;
  });
}

/** Whether the test holds for this field or one within it. */
export function contains(field: Field, test: (field: Field) => boolean | undefined): boolean {
  return test(field) === true || (field.fields ?? field.either ?? []).some((member) => contains(member, test));
}

export function isNumeric({ type = 'text' }: Storage): boolean {
  return type !== 'text';
}

/** Whether it has packed or binary bytes, any of which may look like a line end. */
export function isRaw(field: Field): boolean {
  return contains(field, ({ type }) => type === 'packed' || type === 'binary');
}

export function isVariable(field: Field): boolean {
  return contains(field, ({ variable }) => variable);
}

/** The least offset at which a record can have a packed or binary field. */
export function rawOffsetOf(fields: Field[]): number | undefined {
  if (!fields.some(isRaw)) return undefined;
  const places = flattened(placed(fields)).filter(({ field }) => isRaw(field) || isVariable(field));
  return places.reduce((least, { offset }) => Math.min(least, offset), Infinity);
}

/** What a field is called in `count`, errors and tables. */
export function labelOf({ name, value, each, path }: Field): string | undefined {
  return name ?? value ?? each ?? path?.join('.');
}

/** Without the line end, and with every slot in use. */
export function recordLength(where: string, fields: Field[], length: number | undefined): number {
  const width = totalWidth(fields);
  if (width <= (length ?? MAX_RECORD_BYTES)) return length ?? width;
  const limit = length ? `"length" is ${length}` : `a record can have ${formatSize(MAX_RECORD_BYTES)}`;
  throw new UsageError(`the fields of the ${where} take ${width} bytes, but ${limit}`);
}

export function recordsOf(settings: {
  fields?: Field[];
  records?: { each?: string; fields: Field[] }[];
}): { each?: string; fields: Field[] }[] {
  const { fields, records } = settings;
  if (fields && !records) return [{ fields }];
  if (records && !fields) return records;
  throw new UsageError('the format fixed needs a layout: "copybook", or either "fields" or "records", not both');
}

export function isRightAligned({ align, pad }: Storage): boolean {
  return align ? align === 'right' : String(pad) === '0';
}

/** The text in a field without its padding. `otherwise` answers for bytes that the encoding does not have. */
export function textReader<Other>(
  field: Field,
  charset: Charset,
  otherwise: () => Other,
): (bytes: Buffer, at: number) => string | Other {
  const { encoding } = charset;
  const width = widthOf(field);
  const right = isRightAligned(field);
  // A zero may be part of the value, so it is never taken for padding.
  const pad = String(field.pad) === '0' ? charset.space : padByte(field, charset);
  return (bytes, at) => {
    let start = at;
    let end = at + width;
    if (right) while (start < end && (bytes[start] === pad || bytes[start] === 0)) start++;
    else while (start < end && (bytes[end - 1] === pad || bytes[end - 1] === 0)) end--;
    return encoding.decode(bytes, start, end) ?? otherwise();
  };
}

export function padByte({ pad = ' ' }: Storage, { ascii }: Charset): number {
  return ascii[String(pad).charCodeAt(0)] as number;
}

export function isFilledWith(byte: number, bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] !== byte) return false;
  return true;
}
