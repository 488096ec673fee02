import { ExactNumber, type Value } from './value';

/** The most digits that a decimal has once its exponent is written out. Every double fits. */
const MAX_DECIMAL_DIGITS = 1000;

/** A double holds every decimal of this many digits. */
const SAFE_DIGITS = 15;

const NORMALISED = /^(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9])$/;
const NUMERIC = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?([+-]?)$/;

/**
 * The value as plain decimal text with no exponent, plus sign or needless zero: `'0012.500- '` gives `'-12.5'`.
 * Undefined for anything that is not a number, and past `MAX_DECIMAL_DIGITS`.
 */
export function toDecimal(value: Value): string | undefined {
  if (typeof value === 'string') return normalise(value);
  if (typeof value === 'number') return normalise(String(value));
  return value instanceof ExactNumber ? normalise(value.text) : undefined;
}

/**
 * A single value as text, where null is empty. Undefined for a list or an object. A double gets no exponent, which a
 * cell, an XML decimal or a file name should not have.
 */
export function textOfScalar(value: Value): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'object') return value === null ? '' : value instanceof ExactNumber ? value.text : undefined;
  const text = String(value);
  return typeof value === 'number' && text.includes('e') ? (normalise(text) ?? text) : text;
}

/** The exact sum of two results of `toDecimal`, in the same form. */
export function addDecimals(a: string, b: string): string {
  const scale = Math.max(scaleOf(a), scaleOf(b));
  const sum = toUnits(a, scale) + toUnits(b, scale);
  return fromDigits(sum < 0n, (sum < 0n ? -sum : sum).toString(), scale);
}

/** A result of `toDecimal` as a number where that prints as the same decimal, and as an `ExactNumber` elsewhere. */
export function decimalValue(text: string): number | ExactNumber {
  const number = Number(text);
  return text.length <= SAFE_DIGITS || toDecimal(number) === text ? number : new ExactNumber(text);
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

function scaleOf(decimal: string): number {
  const point = decimal.indexOf('.');
  return point < 0 ? 0 : decimal.length - point - 1;
}

function toUnits(decimal: string, scale: number): bigint {
  return BigInt(decimal.replace('.', '') + '0'.repeat(scale - scaleOf(decimal)));
}
