import { fromDigits, ItemError } from '#core';
import { isFilledWith, widthOf, type Charset } from './layout';
import type { Storage } from './settings';

/** Between decimal text, as `toDecimal` gives it, and a numeric field. Both ways fail with an `ItemError`. */
export interface NumberCodec {
  write(decimal: string, bytes: Buffer, at: number): void;
  /** Null for a field that was left blank. */
  read(bytes: Buffer, at: number): string | null;
}

/** Stores a whole number. `digits` may have leading zeros, and is empty for zero. */
interface Units {
  write(negative: boolean, digits: string, bytes: Buffer, at: number): void;
  /** Undefined if the bytes are not a number of this type. */
  read(bytes: Buffer, at: number): string | undefined;
}

const ZERO = 0x30;

export function numberCodec(field: Storage, charset: Charset): NumberCodec {
  const { type, digits = Infinity, scale = 0, sign } = field;
  const width = widthOf(field);
  const units = type === 'zoned' ? zoned(field, charset) : (type === 'packed' ? packed : binary)(field, width);
  return {
    write(decimal, bytes, at) {
      const negative = decimal.startsWith('-');
      const point = decimal.indexOf('.');
      const decimals = point < 0 ? 0 : decimal.length - point - 1;
      if (decimals > scale) throw new ItemError(`${decimal} has more decimals than "scale", which is ${scale}`);
      if (negative && sign === 'none') throw new ItemError(`${decimal} is negative, and the field has no sign`);
      const bare = point < 0 ? decimal : decimal.slice(0, point) + decimal.slice(point + 1);
      let start = negative ? 1 : 0;
      while (start < bare.length && bare.charCodeAt(start) === ZERO) start++;
      const scaled = start === bare.length ? '' : bare.slice(start) + '0'.repeat(scale - decimals);
      if (scaled.length > digits) {
        throw new ItemError(`${decimal} does not fit in ${digits} digits${scale ? ` with ${scale} decimals` : ''}`);
      }
      units.write(negative, scaled, bytes, at);
    },
    read(bytes, at) {
      const decimal = units.read(bytes, at);
      if (decimal !== undefined) return decimal;
      const end = at + width;
      if (isFilledWith(charset.space, bytes, at, end) || isFilledWith(0, bytes, at, end)) return null;
      const hex = bytes.toString('hex', at, end).toUpperCase();
      throw new ItemError(`the bytes ${hex} (hexadecimal) are not a ${type} number; check the layout and "encoding"`);
    },
  };
}

/** Counted from the right, from 0. */
function digitAt(digits: string, place: number): number {
  return place < digits.length ? digits.charCodeAt(digits.length - 1 - place) - ZERO : 0;
}

function isNegative(signNibble: number): boolean {
  return signNibble === 0xd || signNibble === 0xb;
}

/**
 * The last byte of a zoned number by its digit, positive and negative, with the form that is written first. In ASCII
 * these are the EBCDIC bytes as a text transfer converts them, and then the form of PC COBOL compilers.
 */
function lastBytes(ebcdic: boolean): { positive: Buffer[]; negative: Buffer[] } {
  const run = (first: number) => Buffer.from([...Array(10).keys()].map((digit) => first + digit));
  return ebcdic
    ? { positive: [0xf0, 0xc0, 0xa0, 0xe0].map(run), negative: [0xd0, 0xb0].map(run) }
    : { positive: [run(ZERO), Buffer.from('{ABCDEFGHI')], negative: [Buffer.from('}JKLMNOPQR'), run(0x70)] };
}

function zoned({ digits: count = 0, scale = 0, sign }: Storage, charset: Charset): Units {
  const [zero, plus, minus] = charset.encoding.encode('0+-') as unknown as [number, number, number];
  const signOffset = sign === 'leading' ? 0 : sign === 'trailing' ? count : undefined;
  const first = sign === 'leading' ? 1 : 0;
  const last = first + count - 1;
  const forms = lastBytes(charset.ebcdic);
  const negativeLast = forms.negative[0] as Buffer;
  /** The digit of each possible last byte, plus 10 if it is negative. */
  const lastDigits = new Int8Array(256).fill(-1);
  for (const form of forms.positive) form.forEach((byte, digit) => (lastDigits[byte] = digit));
  for (const form of forms.negative) form.forEach((byte, digit) => (lastDigits[byte] = digit + 10));
  return {
    write(negative, digits, bytes, at) {
      for (let place = 0; place < count; place++) bytes[at + last - place] = zero + digitAt(digits, place);
      if (signOffset !== undefined) bytes[at + signOffset] = negative ? minus : plus;
      else if (negative) bytes[at + last] = negativeLast[digitAt(digits, 0)] as number;
    },
    read(bytes, at) {
      let index = at + first;
      while (index < at + last && bytes[index] === charset.space) index++;
      while (index < at + last && bytes[index] === zero) index++;
      let digits = '';
      for (; index < at + last; index++) {
        const digit = (bytes[index] as number) - zero;
        if (digit < 0 || digit > 9) return undefined;
        digits += digit;
      }
      const ending = lastDigits[bytes[index] as number] as number;
      if (ending < 0) return undefined;
      if (signOffset === undefined) return fromDigits(ending > 9, digits + (ending % 10), scale);
      const signByte = bytes[at + signOffset];
      const valid =
        bytes[index] === zero + ending && ending <= 9 && [plus, minus, charset.space].includes(signByte ?? 0);
      return valid ? fromDigits(signByte === minus, digits + ending, scale) : undefined;
    },
  };
}

function packed({ scale = 0 }: Storage, width: number): Units {
  return {
    write(negative, digits, bytes, at) {
      bytes[at + width - 1] = (digitAt(digits, 0) << 4) | (negative ? 0xd : 0xf);
      for (let back = 1; back < width; back++) {
        bytes[at + width - 1 - back] = (digitAt(digits, 2 * back) << 4) | digitAt(digits, 2 * back - 1);
      }
    },
    read(bytes, at) {
      const nibbles = bytes.toString('hex', at, at + width);
      if (!/^\d+[a-f]$/.test(nibbles)) return undefined;
      return fromDigits(isNegative((bytes[at + width - 1] as number) & 0xf), nibbles.slice(0, -1), scale);
    },
  };
}

function binary({ scale = 0, sign }: Storage, width: number): Units {
  const wrap = (units: bigint) =>
    sign === 'none' ? BigInt.asUintN(width * 8, units) : BigInt.asIntN(width * 8, units);
  const wide = Buffer.alloc(8);
  return {
    write(negative, digits, bytes, at) {
      const units = negative ? -BigInt(digits) : BigInt(digits);
      if (wrap(units) !== units) {
        throw new ItemError(`${fromDigits(negative, digits, scale)} does not fit in ${width} binary bytes`);
      }
      wide.writeBigUInt64BE(BigInt.asUintN(64, units));
      for (let index = 0; index < width; index++) bytes[at + index] = wide[8 - width + index] as number;
    },
    read(bytes, at) {
      for (let index = 0; index < width; index++) wide[8 - width + index] = bytes[at + index] as number;
      const units = wrap(wide.readBigUInt64BE());
      return fromDigits(units < 0n, (units < 0n ? -units : units).toString(), scale);
    },
  };
}
