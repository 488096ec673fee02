import {
  compareNumbers,
  ExactNumber,
  isFields,
  isNumber,
  ItemError,
  MAX_CHARACTERS,
  nearestDouble,
  numberSortKey,
  tooLarge,
  toValue,
} from '#core';
import { numberText, stringifyJson, toDecimal, type Numeric, type Value } from '#core';
import { add, divide, multiply, negate, remainder, subtract } from './numbers/arithmetic';

export type Found = Value | undefined;

export function typeOf(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (value === null) return 'null';
  if (value instanceof ExactNumber) return 'number';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function isTrue(value: Found): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value);
  return Array.isArray(value) ? value.some(isTrue) : Object.keys(value).length > 0;
}

export function toText(value: Found): string {
  if (typeof value === 'string') return value;
  if (isNumber(value)) return numberText(value);
  return value === undefined ? '' : stringifyJson(toValue(value));
}

/** The same text for equal values. */
export function canonical(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isFields(value)) return value instanceof ExactNumber ? (toDecimal(value) ?? value.text) : JSON.stringify(value);
  const members = Object.keys(value).sort();
  return `{${members.map((name) => `${JSON.stringify(name)}:${canonical(value[name] as Value)}`).join()}}`;
}

function areEqual(a: Found, b: Found): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  if (a instanceof ExactNumber && b instanceof ExactNumber) return compareNumbers(a, b) === 0;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((v, at) => areEqual(v, b[at]));
  if (!isFields(a) || !isFields(b)) return false;
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length &&
    names.every((name) => Object.hasOwn(b, name) && areEqual(a[name], b[name]))
  );
}

export function checkNumber(what: string, value: Found): asserts value is Numeric | undefined {
  if (isNumber(value) || value === undefined) return;
  const advice = typeof value === 'string' ? '. Use $number(), or read.types' : '';
  throw new ItemError(`${what} needs a number, not a value of type ${typeOf(value)}${advice}`);
}

export function arithmetic(what: string, compute: (a: Numeric, b: Numeric) => Numeric) {
  return (a: Found, b: Found): Found => {
    checkNumber(what, a);
    checkNumber(what, b);
    return a === undefined || b === undefined ? undefined : compute(a, b);
  };
}

/** For a position, a width or a time, where the last digits of a long number do not matter. */
export function approximate(value: Found): Found {
  return value instanceof ExactNumber ? nearestDouble(value) : value;
}

function comparison(symbol: string, holds: (a: number | string, b: number | string) => boolean) {
  return (a: Found, b: Found): Found => {
    if (typeof a === 'number' && typeof b === 'number') return holds(a, b);
    if (typeof a === 'string' && typeof b === 'string') return holds(a, b);
    if (isNumber(a) && isNumber(b)) return holds(compareNumbers(a, b), 0);
    const types = [typeOf(a), typeOf(b)];
    if (types.includes(undefined) && types.every((type) => !type || type === 'number' || type === 'string')) return;
    const advice = types.includes('string') && types.includes('number') ? '. Use $number(), or read.types' : '';
    throw new ItemError(
      `${symbol} compares two numbers or two strings, not ${types.map((type) => type ?? 'nothing').join(' and ')}${advice}`,
    );
  };
}

/** JSONata's operators, in exact decimals. Compiled and interpreted expressions both use these. */
export const OPERATORS: Record<string, (a: Found, b: Found) => Found> = {
  '+': arithmetic('+', add),
  '-': arithmetic('-', subtract),
  '*': arithmetic('*', multiply),
  '/': arithmetic('/', divide),
  '%': arithmetic('%', remainder),
  '<': comparison('<', (a, b) => a < b),
  '<=': comparison('<=', (a, b) => a <= b),
  '>': comparison('>', (a, b) => a > b),
  '>=': comparison('>=', (a, b) => a >= b),
  '=': (a, b) => a !== undefined && areEqual(a, b),
  '!=': (a, b) => a !== undefined && b !== undefined && !areEqual(a, b),
  in(a, b) {
    if (a === undefined) return false;
    if (!(a instanceof ExactNumber)) return Array.isArray(b) ? b.includes(a) : a === b;
    return [b].flat().some((entry) => areEqual(a, entry));
  },
  '&'(a, b) {
    const text = toText(a) + toText(b);
    if (text.length > MAX_CHARACTERS) throw tooLarge();
    return text;
  },
  negate(a) {
    checkNumber('-', a);
    return a === undefined ? a : negate(a);
  },
  /** The result of a filter, which is a position where it is a number. */
  position(a) {
    if (typeof a !== 'object' || !Array.isArray(a)) return approximate(a);
    return a.some((entry) => entry instanceof ExactNumber) ? (a.map(approximate) as Value[]) : a;
  },
  /** JSONata sorts by doubles and strings, so these two order any number between them. */
  firstSortKey: approximate,
  secondSortKey: (a) => (isNumber(a) ? numberSortKey(a) : a),
  /** What a transform may change. To JSONata, an `ExactNumber` would be an object. */
  changeable: (a) => (a === undefined ? a : [a].flat().filter((entry) => !(entry instanceof ExactNumber))),
};
