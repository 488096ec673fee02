// Exact decimal arithmetic. Each operation tries the short way first, which is many times faster.
import { ExactNumber, ItemError, MAX_DECIMAL_DIGITS, nearestDouble, type Numeric } from '#core';
import * as long from './long';
import { decimalOf, numberOf, type Decimal, type Rounding } from './long';
import * as short from './short';

/** The digits of a double's result that can be trusted. */
const DOUBLE_PRECISION = 15;

const inFull = (compute: (a: Decimal, b: Decimal) => Decimal, a: Numeric, b: Numeric) =>
  numberOf(compute(decimalOf(a), decimalOf(b)));

export function add(a: Numeric, b: Numeric): Numeric {
  const result = typeof a === 'number' && typeof b === 'number' ? short.plus(a, b) : NaN;
  return Number.isNaN(result) ? inFull(long.plus, a, b) : result;
}

export const subtract = (a: Numeric, b: Numeric): Numeric => add(a, negate(b));

export function multiply(a: Numeric, b: Numeric): Numeric {
  const result = typeof a === 'number' && typeof b === 'number' ? short.times(a, b) : NaN;
  return Number.isNaN(result) ? inFull(long.times, a, b) : result;
}

function checkDivisor(divisor: Numeric): void {
  if (divisor === 0) throw new ItemError('it divides by zero, and the result is not a finite number');
}

export function divide(a: Numeric, b: Numeric): Numeric {
  checkDivisor(b);
  const result = typeof a === 'number' && typeof b === 'number' ? short.quotient(a, b) : NaN;
  return Number.isNaN(result) ? inFull(long.quotient, a, b) : result;
}

export function remainder(a: Numeric, b: Numeric): Numeric {
  checkDivisor(b);
  const result = typeof a === 'number' && typeof b === 'number' ? short.remainder(a, b) : NaN;
  return Number.isNaN(result) ? inFull(long.remainder, a, b) : result;
}

export function negate(number: Numeric): Numeric {
  if (typeof number === 'number') return 0 - number;
  return new ExactNumber(isNegative(number) ? number.text.slice(1) : `-${number.text}`);
}

export function isNegative(number: Numeric): boolean {
  return typeof number === 'number' ? number < 0 : number.text.startsWith('-');
}

export function sum(numbers: Numeric[]): Numeric {
  const total = numbers.reduce<number>((soFar, next) => (typeof next === 'number' ? short.plus(soFar, next) : NaN), 0);
  if (!Number.isNaN(total)) return total;
  return numberOf(numbers.reduce((soFar, next) => long.plus(soFar, decimalOf(next)), decimalOf(0)));
}

/** `places` is whole, and rounds to tens, hundreds and so on where it is negative. */
export function round(number: Numeric, places: number, rounding: Rounding): Numeric {
  const result = typeof number === 'number' ? short.rounded(number, places, rounding) : NaN;
  if (!Number.isNaN(result)) return result;
  return numberOf(long.rounded(decimalOf(number), Math.max(places, -MAX_DECIMAL_DIGITS - 1), rounding));
}

export function squareRoot(number: Numeric): Numeric {
  if (isNegative(number)) throw new ItemError('a negative number has no square root');
  return number === 0 ? 0 : numberOf(long.squareRoot(decimalOf(number)));
}

export function power(base: Numeric, exponent: Numeric): Numeric {
  if (isNegative(exponent)) checkDivisor(base);
  if (Number.isSafeInteger(exponent)) return numberOf(long.power(decimalOf(base), exponent as number));
  if (Math.abs(nearestDouble(exponent)) > Number.MAX_SAFE_INTEGER) throw long.tooManyDigits();
  const result = nearestDouble(base) ** nearestDouble(exponent);
  if (!Number.isFinite(result)) throw new ItemError('the power is not a finite number');
  if (result === 0 && base !== 0) throw long.tooManyDigits();
  return Number(result.toPrecision(DOUBLE_PRECISION));
}
