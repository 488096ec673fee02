// How an elementary item is stored, as IBM's compilers have it.
import { positionsOf } from '../fixed/edited';
import { widthOf } from '../fixed/layout';
import { MAX_BINARY_DIGITS, MAX_DIGITS, MAX_RECORD_BYTES, type Storage } from '../fixed/settings';
import type { Entry } from './entries';
import { CopybookError } from './source';

/** What a copybook does not say about itself. */
export interface Dialect {
  byteOrder?: 'big' | 'little';
  decimalComma?: boolean;
}

const MAX_NUMBER_SYMBOLS = 127;
const NUMBER = /^(S?)(?:(9*)(?:V(9*))?|(9+)(P+)V?|V?(P+)(9+))$/;
/** No suppression or Z, asterisks, either also in the decimals, a floating `$`, a floating sign. A comma is any insertion. */
const EDITED_FORMS = [
  /^[+-]?\$?[Z,]*[9,]*(?:\.[9,]*)?(?:[+-]|CR|DB)?$/,
  /^[+-]?\$?[*,]*[9,]*(?:\.[9,]*)?(?:[+-]|CR|DB)?$/,
  /^[+-]?\$?(?:[Z,]*\.[Z,]*|[*,]*\.[*,]*)(?:[+-]|CR|DB)?$/,
  /^[+-]?,*\$[$,]*(?:[9,]*(?:\.[9,]*)?|\.[$,]*)(?:[+-]|CR|DB)?$/,
  /^\$?,*([+-])(?:\1|,)*(?:[9,]*(?:\.[9,]*)?|\.(?:\1|,)*)$/,
];

/** `entry` has the usage and sign that it takes from its groups. */
export function storageOf(entry: Entry, dialect: Dialect): Storage {
  const { picture = '', usage = 'display', line } = entry;
  const fault = (reason: string) => new CopybookError(line, `PIC ${picture} ${reason}`);
  const parts = [...picture.matchAll(/([^()])(?:\((0*[1-9]\d*)\))?/gy)];
  const lengthOf = ([, , times = '1']: string[]) => Number(times);
  const length = parts.reduce((sum, part) => sum + lengthOf(part), 0);
  if (parts.map(([text]) => text).join('') !== picture) throw fault('is not a valid picture');
  if (length > MAX_RECORD_BYTES) throw fault('is longer than a record can be');

  const isText = /[XA]/.test(picture);
  if (isText && parts.every(([, symbol = '']) => 'XA9B0/'.includes(symbol))) {
    if (usage !== 'display') throw fault('is text, which cannot be COMP');
    return { width: length, ...(entry.justified && { align: 'right' }) };
  }
  if (isText || length > MAX_NUMBER_SYMBOLS) throw fault('is not supported');
  const symbols = parts.map((part) => (part[1] as string).repeat(lengthOf(part))).join('');
  const storage =
    NUMBER.test(symbols) && !entry.blankWhenZero
      ? storedNumber(symbols, entry, dialect, fault)
      : editedNumber(symbols, entry, dialect, fault);
  if (!symbols.includes('9') && !storage.digits) throw fault('has no digit');
  if ((storage.digits ?? 0) > MAX_DIGITS) throw fault(`has more than ${MAX_DIGITS} digits`);
  return storage;
}

type Fault = (reason: string) => CopybookError;

function storedNumber(symbols: string, entry: Entry, { byteOrder }: Dialect, fault: Fault): Storage {
  const { usage = 'display', sign } = entry;
  const [, signed, , decimals = '', , zeros = '', leadingZeros] = NUMBER.exec(symbols) as string[];
  const digits = symbols.replace(/[SVP]/g, '').length;
  const scale = leadingZeros ? leadingZeros.length + digits : decimals.length - zeros.length;
  const number: Storage = { digits, ...(scale !== 0 && { scale }), ...(signed ? { plus: true } : { sign: 'none' }) };
  if (usage === 'packed') return { type: 'packed', ...number };
  if (usage === 'display') {
    if (!signed || !sign || !(sign.leading || sign.separate)) return { type: 'zoned', ...number };
    return { type: 'zoned', ...number, sign: !sign.separate ? 'first' : sign.leading ? 'leading' : 'trailing' };
  }
  if (digits > MAX_BINARY_DIGITS) throw fault(`is binary, and so can have ${MAX_BINARY_DIGITS} digits`);
  if (entry.synchronized) {
    throw fault('is SYNC, which is not supported; remove the word, and write any slack bytes as a FILLER');
  }
  const binary: Storage = { type: 'binary', ...number };
  if (usage === 'binary') return binary;
  if (!byteOrder) {
    throw fault('is COMP-5, which depends on the computer; set "byteOrder" to little (x86, ARM) or big (IBM)');
  }
  // COMP-5 holds whatever fits its bytes.
  return {
    ...binary,
    digits: undefined,
    width: widthOf(binary),
    ...(byteOrder === 'little' && { littleEndian: true }),
  };
}

function editedNumber(picture: string, entry: Entry, { decimalComma }: Dialect, fault: Fault): Storage {
  const { usage = 'display', blankWhenZero } = entry;
  if (decimalComma === undefined && suggestsDecimalComma(picture)) {
    throw fault('may have a decimal comma; set "decimalComma" to true or false');
  }
  const positions = positionsOf(picture, decimalComma);
  const form = positions
    .map(({ symbol, role }) =>
      role === 'point' ? '.' : role === 'insertion' && ' 0/,.'.includes(symbol) ? ',' : symbol,
    )
    .join('');
  const signs = positions.filter(({ symbol, role }) => '+-CD'.includes(symbol) && role !== 'digit');
  const isFixedTwice = /^([+-])(?!,*(?:\1|\.)).*\1$/.test(form);
  if (signs.length > 1 || isFixedTwice || !EDITED_FORMS.some((pattern) => pattern.test(form)))
    throw fault('is not supported');
  if (usage !== 'display') throw fault('is edited, and so cannot be COMP');
  const point = form.includes('.') ? form.indexOf('.') : form.length;
  const digitsFrom = (start: number) => positions.slice(start).filter(({ role }) => role === 'digit').length;
  return {
    type: 'edited',
    picture,
    width: picture.replace('V', '').length,
    digits: digitsFrom(0),
    scale: digitsFrom(point),
    ...(signs.length === 0 && { sign: 'none' }),
    ...(blankWhenZero && { blankWhenZero }),
    ...(decimalComma && { decimalComma }),
  };
}

/** Whether it has a mark after a period, or its last mark is a comma that is not followed by three digits. */
function suggestsDecimalComma(picture: string): boolean {
  if (picture.includes('.')) return /\..*[.,]/.test(picture);
  const afterComma = positionsOf(picture).slice(picture.lastIndexOf(','));
  return picture.includes(',') && afterComma.filter(({ role }) => role === 'digit').length !== 3;
}
