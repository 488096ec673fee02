import { formatSize, UsageError } from '#core';
import { isCodePage } from '../text/code-pages';
import { encodingNamed, type Encoding } from '../text/encoding';
import { MAX_RECORD_BYTES, type Storage } from './settings';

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

type Sized = Storage & { fields?: Sized[] };

export function widthOf({ type, width, digits = 0, sign, repeat = 1, fields }: Sized): number {
  if (fields) return repeat * totalWidth(fields);
  if (width) return width;
  if (type === 'packed') return (digits >> 1) + 1;
  if (type === 'binary') return digits <= 4 ? 2 : digits <= 9 ? 4 : 8;
  return sign === 'leading' || sign === 'trailing' ? digits + 1 : digits;
}

export function totalWidth(fields: Sized[]): number {
  return fields.reduce((sum, field) => sum + widthOf(field), 0);
}

/** Each field with its offset in bytes. */
export function placed<Field extends Sized>(fields: Field[]): { field: Field; offset: number; width: number }[] {
  let end = 0;
  return fields.map((field) => {
    const width = widthOf(field);
    end += width;
    return { field, offset: end - width, width };
  });
}

/** Without the line end. */
export function recordLength(where: string, fields: Sized[], length: number | undefined): number {
  const width = totalWidth(fields);
  if (width <= (length ?? MAX_RECORD_BYTES)) return length ?? width;
  const limit = length ? `"length" is ${length}` : `a record can have ${formatSize(MAX_RECORD_BYTES)}`;
  throw new UsageError(`the fields of the ${where} take ${width} bytes, but ${limit}`);
}

export function recordsOf<Field>(settings: {
  fields?: Field[];
  records?: { each?: string; fields: Field[] }[];
}): { each?: string; fields: Field[] }[] {
  const { fields, records } = settings;
  if (fields && !records) return [{ fields }];
  if (records && !fields) return records;
  throw new UsageError('the format fixed needs a layout in a configuration: either "fields" or "records", not both');
}

export function isRightAligned({ align, pad }: Storage): boolean {
  return align ? align === 'right' : String(pad) === '0';
}

export function padByte({ pad = ' ' }: Storage, { ascii }: Charset): number {
  return ascii[String(pad).charCodeAt(0)] as number;
}

export function isFilledWith(byte: number, bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] !== byte) return false;
  return true;
}
