// Decimal arithmetic in doubles, for numbers of up to 15 digits: each is a whole count of units, such as cents, and
// doubles compute whole numbers of that size exactly. Every function gives NaN where the numbers are too long for this.
import type { Rounding } from './long';

const MAX_UNITS = 1e15;
const MAX_PLACES = 15;
/** Those that a double holds exactly, so that dividing by one gives the double nearest to the decimal. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

const tenTo = (exponent: number) => (exponent <= 22 ? (POWERS_OF_TEN[exponent] as number) : NaN);

/** How many decimals the number has, or more than any power of ten here. */
function placesOf(number: number): number {
  if (Number.isInteger(number)) return 0;
  for (let places = 1; places <= MAX_PLACES; places++) {
    const unit = tenTo(places);
    if (Math.round(number * unit) / unit === number) return places;
  }
  return POWERS_OF_TEN.length;
}

const bounded = (units: number) => (Math.abs(units) < MAX_UNITS ? units : NaN);
const unitsOf = (number: number, places: number) => bounded(Math.round(number * tenTo(places)));
/** Adding zero turns -0 into 0. */
const fromUnits = (units: number, places: number) => bounded(units) / tenTo(places) + 0;

export function plus(a: number, b: number): number {
  const places = Math.max(placesOf(a), placesOf(b));
  return fromUnits(unitsOf(a, places) + unitsOf(b, places), places);
}

export function times(a: number, b: number): number {
  const left = placesOf(a);
  const right = placesOf(b);
  return fromUnits(unitsOf(a, left) * unitsOf(b, right), left + right);
}

export function remainder(a: number, b: number): number {
  const places = Math.max(placesOf(a), placesOf(b));
  return fromUnits(unitsOf(a, places) % unitsOf(b, places), places);
}

/** Only one that ends, which is proved by multiplying it back. */
export function quotient(a: number, b: number): number {
  const places = Math.max(placesOf(a), placesOf(b));
  const result = unitsOf(a, places) / unitsOf(b, places);
  return times(result, b) === a ? result + 0 : NaN;
}

export function rounded(number: number, places: number, rounding: Rounding): number {
  const scale = placesOf(number);
  const units = unitsOf(number, scale);
  if (Number.isNaN(units) || places < 0) return NaN;
  if (scale <= places) return number + 0;
  const unit = tenTo(scale - places);
  const rest = units % unit;
  const kept = (units - rest) / unit;
  const away = rounding({ negative: units < 0, odd: kept % 2 !== 0, againstHalf: 2 * Math.abs(rest) - unit });
  return fromUnits(away ? kept + Math.sign(units) : kept, places);
}
