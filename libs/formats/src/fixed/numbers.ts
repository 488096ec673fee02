import { fromDigits, ItemError, toDecimal } from '#core';
import { quoted } from '../faults';
import { edited } from './edited';
import { isFilledWith, widthOf, type Charset } from './layout';
import type { Storage } from './settings';

/** Between text and a numeric field. Both ways fail with an `ItemError`. */
export interface NumberCodec {
  /** Takes any text that `toDecimal` does. */
  write(text: string, bytes: Buffer, at: number): void;
  /** Null for a field that was left blank. */
  read(bytes: Buffer, at: number): string | null;
}

/** Stores a whole number. `places` holds its digits from the right, and zeros to the end of the field. */
export interface Units {
  write(negative: boolean, places: Uint8Array, bytes: Buffer, at: number): void;
  /** Undefined if the bytes are not a number of this type. */
  read(bytes: Buffer, at: number): string | undefined;
}

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
/** The digits of the largest number in 8 binary bytes. */
const BINARY_DIGITS = 20;

/** Where the whole part ends in text such as `-012.50`, or -1 if the text is not that plain. */
function plainPoint(text: string, start: number): number {
  let point = text.length;
  for (let index = start; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === POINT && point === text.length) point = index;
    else if (code < ZERO || code > ZERO + 9) return -1;
  }
  return point > start ? point : -1;
}

export function numberCodec(field: Storage, charset: Charset): NumberCodec {
  const { type, digits = BINARY_DIGITS, scale = 0, sign } = field;
  const width = widthOf(field);
  const units =
    type === 'zoned' || type === 'edited'
      ? (type === 'zoned' ? zoned : edited)(field, charset)
      : (type === 'packed' ? packed : binary)(field, width);
  // A packed field with an even number of digits has one more.
  const places = new Uint8Array(digits + 1);

  function write(text: string, bytes: Buffer, at: number): void {
    const start = text.charCodeAt(0) === MINUS ? 1 : 0;
    const point = plainPoint(text, start);
    if (point < 0) {
      const decimal = toDecimal(text);
      if (decimal === undefined) throw new ItemError(`${quoted(text)} is not a number`);
      return write(decimal, bytes, at);
    }
    for (let place = 0; place < digits; place++) places[place] = 0;
    let negative = false;
    for (let index = start; index < text.length; index++) {
      const digit = text.charCodeAt(index) - ZERO;
      if (digit <= 0) continue;
      const place = scale + point - index - (index < point ? 1 : 0);
      if (place < 0 || place >= digits) {
        const reason = place < 0 ? tooFine(scale) : tooLarge(digits, scale);
        throw new ItemError(`${toDecimal(text) ?? quoted(text)} ${reason}`);
      }
      places[place] = digit;
      negative = start === 1;
    }
    if (negative && sign === 'none') throw new ItemError(`${toDecimal(text)} is negative, and the field has no sign`);
    units.write(negative, places, bytes, at);
  }

  return {
    write,
    read(bytes, at) {
      const decimal = units.read(bytes, at);
      if (decimal !== undefined) return decimal;
      const end = at + width;
      if (isFilledWith(charset.space, bytes, at, end) || isFilledWith(0, bytes, at, end)) return null;
      const hex = bytes.toString('hex', at, end).toUpperCase();
      const kind = type === 'edited' ? `a number with the picture ${field.picture}` : `a ${type} number`;
      throw new ItemError(`the bytes ${hex} (hexadecimal) are not ${kind}; check the layout and "encoding"`);
    },
  };
}

function tooFine(scale: number): string {
  return scale < 0
    ? `is not a multiple of 1${'0'.repeat(-scale)}`
    : `has more decimals than "scale", which is ${scale}`;
}

function tooLarge(digits: number, scale: number): string {
  return `does not fit in ${digits - Math.min(scale, 0)} digits${scale > 0 ? ` with ${scale} decimals` : ''}`;
}

function isNegative(signNibble: number): boolean {
  return signNibble === 0xd || signNibble === 0xb;
}

/**
 * The byte with a zoned number's sign, by its digit: positive with the signs F and C first, and negative with D first. In
 * ASCII these are the EBCDIC bytes as a text transfer converts them, and then the form of PC COBOL compilers.
 */
function signedBytes(ebcdic: boolean): { positive: Buffer[]; negative: Buffer[] } {
  const run = (first: number) => Buffer.from([...Array(10).keys()].map((digit) => first + digit));
  return ebcdic
    ? { positive: [0xf0, 0xc0, 0xa0, 0xe0].map(run), negative: [0xd0, 0xb0].map(run) }
    : { positive: [run(ZERO), Buffer.from('{ABCDEFGHI')], negative: [Buffer.from('}JKLMNOPQR'), run(0x70)] };
}

function zoned({ digits: count = 0, scale = 0, sign, plus: hasPlus }: Storage, charset: Charset): Units {
  const [zero, plus, minus] = charset.encoding.encode('0+-') as unknown as [number, number, number];
  const signOffset = sign === 'leading' ? 0 : sign === 'trailing' ? count : undefined;
  const first = sign === 'leading' ? 1 : 0;
  const last = first + count - 1;
  const forms = signedBytes(charset.ebcdic);
  const positives = forms.positive[hasPlus ? 1 : 0] as Buffer;
  const negatives = forms.negative[0] as Buffer;
  const signedPlace = sign === 'first' ? count - 1 : 0;
  /** The digit of each byte that can have a sign, plus 10 if it is negative. */
  const signedDigits = new Int8Array(256).fill(-1);
  for (const form of forms.positive) form.forEach((byte, digit) => (signedDigits[byte] = digit));
  for (const form of forms.negative) form.forEach((byte, digit) => (signedDigits[byte] = digit + 10));
  const units: Units = {
    write(negative, places, bytes, at) {
      for (let place = 0; place < count; place++) bytes[at + last - place] = zero + (places[place] as number);
      if (signOffset !== undefined) bytes[at + signOffset] = negative ? minus : plus;
      else bytes[at + last - signedPlace] = (negative ? negatives : positives)[places[signedPlace] as number] as number;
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
      const ending = signedDigits[bytes[index] as number] as number;
      if (ending < 0) return undefined;
      if (signOffset === undefined) return fromDigits(ending > 9, digits + (ending % 10), scale);
      const signByte = bytes[at + signOffset];
      const valid =
        bytes[index] === zero + ending && ending <= 9 && [plus, minus, charset.space].includes(signByte ?? 0);
      return valid ? fromDigits(signByte === minus, digits + ending, scale) : undefined;
    },
  };
  if (sign !== 'first') return units;
  return {
    ...units,
    read(bytes, at) {
      const start = signedDigits[bytes[at] as number] as number;
      const rest = charset.encoding.decode(bytes, at + 1, at + count) ?? '?';
      return start >= 0 && /^\d*$/.test(rest) ? fromDigits(start > 9, `${start % 10}${rest}`, scale) : undefined;
    },
  };
}

function packed({ scale = 0, plus }: Storage, width: number): Units {
  return {
    write(negative, places, bytes, at) {
      bytes[at + width - 1] = ((places[0] as number) << 4) | (negative ? 0xd : plus ? 0xc : 0xf);
      for (let back = 1; back < width; back++) {
        bytes[at + width - 1 - back] = ((places[2 * back] as number) << 4) | (places[2 * back - 1] as number);
      }
    },
    read(bytes, at) {
      const nibbles = bytes.toString('hex', at, at + width);
      if (!/^\d+[a-f]$/.test(nibbles)) return undefined;
      return fromDigits(isNegative((bytes[at + width - 1] as number) & 0xf), nibbles.slice(0, -1), scale);
    },
  };
}

function binary({ scale = 0, sign, littleEndian }: Storage, width: number): Units {
  const wrap = (units: bigint) =>
    sign === 'none' ? BigInt.asUintN(width * 8, units) : BigInt.asIntN(width * 8, units);
  const wide = Buffer.alloc(8);
  const inWide = (index: number) => (littleEndian ? 7 - index : 8 - width + index);
  return {
    write(negative, places, bytes, at) {
      const digits = places.reduceRight((text, digit) => text + digit, '');
      const units = negative ? -BigInt(digits) : BigInt(digits);
      if (wrap(units) !== units) {
        throw new ItemError(`${fromDigits(negative, digits, scale)} does not fit in ${width} binary bytes`);
      }
      wide.writeBigUInt64BE(BigInt.asUintN(64, units));
      for (let index = 0; index < width; index++) bytes[at + index] = wide[inWide(index)] as number;
    },
    read(bytes, at) {
      for (let index = 0; index < width; index++) wide[inWide(index)] = bytes[at + index] as number;
      const units = wrap(wide.readBigUInt64BE());
      return fromDigits(units < 0n, (units < 0n ? -units : units).toString(), scale);
    },
  };
}
