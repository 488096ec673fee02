// Decimal arithmetic on numbers of any length up to the limit.
import { decimalValue, fromDigits, ItemError, MAX_DECIMAL_DIGITS, scaleOf, significantDigits } from '#core';
import type { Numeric } from '#core';

/** `units` divided by ten to the power of `scale`, which may be negative. */
export interface Decimal {
  units: bigint;
  scale: number;
}

/** Decides, for what lies between two whole numbers, whether to take the one further from zero. */
export type Rounding = (cut: { negative: boolean; odd: boolean; againstHalf: number }) => boolean;

export const HALF_EVEN: Rounding = ({ againstHalf, odd }) => againstHalf > 0 || (againstHalf === 0 && odd);
export const HALF_UP: Rounding = ({ againstHalf }) => againstHalf >= 0;
export const FLOOR: Rounding = ({ negative }) => negative;
export const CEILING: Rounding = ({ negative }) => !negative;

/** The significant digits of a result that cannot be exact, as in IEEE 754's decimal128. */
const PRECISION = 34;
/** A power with more decimals is rounded, so that there is room left to compute with it. */
const MAX_POWER_DECIMALS = 200;
/** Enough that the roundings on the way to a power of 16 digits do not reach the digits that are kept. */
const POWER_PRECISION = PRECISION + 40;

const WRITTEN_OUT = /^[-\d.]*[1-9]$/;
const ONE: Decimal = { units: 1n, scale: 0 };
const powersOfTen: bigint[] = [];
const tenTo = (exponent: number) => (powersOfTen[exponent] ??= 10n ** BigInt(exponent));
const sizeOf = (units: bigint) => (units < 0n ? -units : units);
const lengthOf = (units: bigint) => sizeOf(units).toString().length;

export const tooManyDigits = () =>
  new ItemError(`it computes with a number of more than ${MAX_DECIMAL_DIGITS} digits. $round can drop decimals`);

export function decimalOf(number: Numeric): Decimal {
  if (Number.isSafeInteger(number)) return { units: BigInt(number as number), scale: 0 };
  const text = typeof number === 'number' ? String(number) : number.text;
  if (text.length <= MAX_DECIMAL_DIGITS && WRITTEN_OUT.test(text)) {
    return { units: BigInt(text.replace('.', '')), scale: scaleOf(text) };
  }
  // An exponent is never written out, so that the work is in proportion to the text.
  const { negative, digits, magnitude } = significantDigits(number);
  const scale = digits.length - magnitude;
  if (Math.max(magnitude, 1) + Math.max(scale, 0) > MAX_DECIMAL_DIGITS) throw tooManyDigits();
  return { units: negative ? -BigInt(digits) : BigInt(digits), scale };
}

export function numberOf({ units, scale }: Decimal): Numeric {
  const text = fromDigits(units < 0n, sizeOf(units).toString(), scale);
  if (text.length > MAX_DECIMAL_DIGITS && text.replace(/\D/g, '').length > MAX_DECIMAL_DIGITS) throw tooManyDigits();
  return decimalValue(text);
}

/** `scale` is at least that of the decimal. */
export const unitsAt = (decimal: Decimal, scale: number) => decimal.units * tenTo(scale - decimal.scale);

export function plus(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { units: unitsAt(a, scale) + unitsAt(b, scale), scale };
}

export function times(a: Decimal, b: Decimal): Decimal {
  return { units: a.units * b.units, scale: a.scale + b.scale };
}

/** Has the sign of `a`. */
export function remainder(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { units: unitsAt(a, scale) % unitsAt(b, scale), scale };
}

export function rounded(decimal: Decimal, places: number, rounding: Rounding): Decimal {
  const { units, scale } = decimal;
  if (scale <= places) return decimal;
  const unit = tenTo(scale - places);
  const kept = units / unit;
  const twiceRest = 2n * sizeOf(units - kept * unit);
  const negative = units < 0n;
  const againstHalf = twiceRest === unit ? 0 : twiceRest > unit ? 1 : -1;
  const away = twiceRest > 0n && rounding({ negative, odd: kept % 2n !== 0n, againstHalf });
  return { units: away ? kept + (negative ? -1n : 1n) : kept, scale: places };
}

function toPrecision(decimal: Decimal, digits: number): Decimal {
  return rounded(decimal, decimal.scale - lengthOf(decimal.units) + digits, HALF_EVEN);
}

/** For a result that goes on past `units`: a last digit of 1 stands for the rest, so that it is never taken for a tie. */
function roundedFromCut(units: bigint, scale: number): Decimal {
  return toPrecision({ units: 10n * units + (units < 0n ? -1n : 1n), scale: scale + 1 }, PRECISION);
}

/** Exact if it has an end, and otherwise to `PRECISION`. */
export function quotient(a: Decimal, b: Decimal): Decimal {
  // One that ends has no more new decimals than the divisor has factors of 2 or 5, which is under four for each digit.
  const length = lengthOf(b.units);
  const shift = Math.max(4 * length, PRECISION + 1 + length - lengthOf(a.units));
  const dividend = a.units * tenTo(shift);
  const units = dividend / b.units;
  const scale = a.scale - b.scale + shift;
  return units * b.units === dividend ? { units, scale } : roundedFromCut(units, scale);
}

/** Of a positive number. Exact if it has an end, and otherwise to `PRECISION`. */
export function squareRoot({ units, scale }: Decimal): Decimal {
  const shift = 2 * (PRECISION + 1) + Math.abs(scale % 2);
  const square = units * tenTo(shift);
  let root = tenTo(Math.ceil(lengthOf(square) / 2));
  // Newton's method, from above.
  for (let next; (next = (root + square / root) / 2n) < root;) root = next;
  const rootScale = (scale + shift) / 2;
  return root * root === square ? { units: root, scale: rootScale } : roundedFromCut(root, rootScale);
}

/** `exponent` is a safe integer. Exact up to `MAX_POWER_DECIMALS`, and otherwise to `PRECISION`. */
export function power(base: Decimal, exponent: number): Decimal {
  const exact = base.scale * Math.abs(exponent) <= MAX_POWER_DECIMALS;
  let result = ONE;
  for (const bit of Math.abs(exponent).toString(2)) {
    result = times(result, result);
    if (bit === '1') result = times(result, base);
    if (!exact) result = toPrecision(result, POWER_PRECISION);
    if (Math.abs(lengthOf(result.units) - result.scale) > MAX_DECIMAL_DIGITS) throw tooManyDigits();
  }
  if (exponent < 0) result = quotient(ONE, result);
  return exact ? result : toPrecision(result, PRECISION);
}
