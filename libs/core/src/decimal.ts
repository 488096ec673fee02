import { ExactNumber, type Value } from './value';

/** A double stands for the shortest decimal that reads as it, which is how it prints. */
export type Numeric = number | ExactNumber;

export function isNumber(value: unknown): value is Numeric {
  return typeof value === 'number' || value instanceof ExactNumber;
}

/** The most digits that a decimal has once its exponent is written out. Every double fits. */
export const MAX_DECIMAL_DIGITS = 1000;

/** A double holds every decimal of this many digits. */
const SAFE_DIGITS = 15;

/** No double prints with more than 17 significant digits. */
const PAST_DOUBLES = /^[-0.]*[1-9][\d.]{17,}[1-9]/;

const NORMALISED = /^(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9])$/;
const NUMERIC = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?([+-]?)$/;

/**
 * The value as plain decimal text with no exponent, plus sign or needless zero: `'0012.500- '` gives `'-12.5'`.
 * Undefined for anything that is not a number, and past `MAX_DECIMAL_DIGITS`.
 */
export function toDecimal(value: Value): string | undefined {
  if (typeof value === 'string') return normalise(value);
  if (typeof value === 'number') {
    const text = String(value);
    return Number.isFinite(value) && !text.includes('e') ? text : normalise(text);
  }
  return value instanceof ExactNumber ? normalise(value.text) : undefined;
}

/**
 * A single value as text, where null is empty. Undefined for a list or an object. A number gets no exponent, which a
 * cell, an XML decimal or a file name should not have.
 */
export function textOfScalar(value: Value): string | undefined {
  if (typeof value === 'string') return value;
  if (isNumber(value)) return numberText(value);
  return value === null ? '' : typeof value === 'boolean' ? String(value) : undefined;
}

/** In digits. Only a number that was read with an exponent, and lies outside the range of doubles, keeps it. */
export function numberText(number: Numeric): string {
  const text = spelling(number);
  if (!text.includes('e') && !text.includes('E')) return text;
  const double = nearestDouble(number);
  return double !== 0 && Number.isFinite(double) ? (normalise(text) ?? text) : text;
}

const spelling = (number: Numeric) => (typeof number === 'number' ? String(number) : number.text);

/** The double that is closest, which is infinite past the range of doubles. */
export function nearestDouble(number: Numeric): number {
  return typeof number === 'number' ? number : Number(number.text);
}

/** The number is `0.digits` times ten to the power of `magnitude`. */
export interface Significant {
  negative: boolean;
  /** With no zero at either end, so empty for zero. */
  digits: string;
  magnitude: number;
}

export function significantDigits(number: Numeric): Significant {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMERIC.exec(spelling(number)) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return { negative: false, digits: '', magnitude: 0 };
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  const magnitude = Number(exponent) + whole.length - first;
  return { negative: sign === '-', digits: digits.slice(first, end), magnitude };
}

/** Text that sorts as the numbers do, and is the same only for equal ones. */
export function numberSortKey(number: Numeric): string {
  const { negative, digits, magnitude } = significantDigits(number);
  if (digits === '') return '1';
  // Sixteen digits, whatever the magnitude.
  const rank = 5e15 + Math.max(-1e15, Math.min(1e15, negative ? -magnitude : magnitude));
  return negative ? `0${rank}${digits.replace(/\d/g, (digit) => String(9 - Number(digit)))}~` : `2${rank}${digits}`;
}

/** Negative, zero or positive. Doubles order two numbers rightly unless both round to the same one. */
export function compareNumbers(a: Numeric, b: Numeric): number {
  const left = nearestDouble(a);
  const right = nearestDouble(b);
  if (left !== right) return left < right ? -1 : 1;
  if (a === b) return 0;
  const [first, second] = [numberSortKey(a), numberSortKey(b)];
  return first === second ? 0 : first < second ? -1 : 1;
}

/** The exact sum of two results of `toDecimal`, in the same form. */
export function addDecimals(a: string, b: string): string {
  const scale = Math.max(scaleOf(a), scaleOf(b));
  // Doubles add the units of short decimals exactly, and many times faster.
  if (Math.max(a.length, b.length) + scale <= SAFE_DIGITS) {
    const units = Math.round(Number(a) * 10 ** scale) + Math.round(Number(b) * 10 ** scale);
    return fromDigits(units < 0, String(Math.abs(units)), scale);
  }
  const sum = toUnits(a, scale) + toUnits(b, scale);
  return fromDigits(sum < 0n, (sum < 0n ? -sum : sum).toString(), scale);
}

/** A result of `toDecimal` as a number where that prints as the same decimal, and as an `ExactNumber` elsewhere. */
export function decimalValue(text: string): Numeric {
  if (text.length <= SAFE_DIGITS) return Number(text);
  if (PAST_DOUBLES.test(text)) return new ExactNumber(text);
  const number = Number(text);
  return toDecimal(number) === text ? number : new ExactNumber(text);
}

/** The normalised text of `digits` divided by ten to the power of `scale`, which may be negative. */
export function fromDigits(negative: boolean, digits: string, scale: number): string {
  let start = 0;
  let end = digits.length;
  while (start < end && digits[start] === '0') start++;
  if (start === end) return '0';
  const point = end - scale;
  while (end > point && digits[end - 1] === '0') end--;
  const sign = negative ? '-' : '';
  if (point >= end) return sign + digits.slice(start, end) + '0'.repeat(point - end);
  if (point > start) return `${sign}${digits.slice(start, point)}.${digits.slice(point, end)}`;
  return `${sign}0.${'0'.repeat(start - point)}${digits.slice(start, end)}`;
}

function normalise(text: string): string | undefined {
  if (text.length <= MAX_DECIMAL_DIGITS && NORMALISED.test(text)) return text;
  const match = NUMERIC.exec(text.trim());
  if (!match) return undefined;
  const [, leadingSign, whole = '', fraction = '', exponentText = '0', trailingSign] = match;
  const digits = whole + fraction;
  const exponent = Number(exponentText);
  if (digits === '' || (leadingSign && trailingSign)) return undefined;
  if (digits.length + Math.abs(exponent) > MAX_DECIMAL_DIGITS) return undefined;
  return fromDigits(leadingSign === '-' || trailingSign === '-', digits, fraction.length - exponent);
}

/** How many decimals a result of `toDecimal` has. */
export function scaleOf(decimal: string): number {
  const point = decimal.indexOf('.');
  return point < 0 ? 0 : decimal.length - point - 1;
}

function toUnits(decimal: string, scale: number): bigint {
  return BigInt(decimal.replace('.', '') + '0'.repeat(scale - scaleOf(decimal)));
}
