import { ExactNumber, isFields, ItemError, stringifyJson, toDecimal, type Value } from '#core';
import { MAX_CHARACTERS, tooLarge, toValue } from './limits';

export type Found = Value | undefined;

export function inexactOperand(number: ExactNumber): ItemError {
  return new ItemError(
    `${number.text.slice(0, 60)} has too many digits to compute with. It can be passed on, compared or turned into text`,
  );
}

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
  return value === undefined ? '' : stringifyJson(typeof value === 'number' ? value : toValue(value));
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
  if (a instanceof ExactNumber && b instanceof ExactNumber) return canonical(a) === canonical(b);
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((v, at) => areEqual(v, b[at]));
  if (!isFields(a) || !isFields(b)) return false;
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length &&
    names.every((name) => Object.hasOwn(b, name) && areEqual(a[name], b[name]))
  );
}

function checkOperand(symbol: string, value: Found): asserts value is number | undefined {
  if (typeof value === 'number' || value === undefined) return;
  if (value instanceof ExactNumber) throw inexactOperand(value);
  const advice = typeof value === 'string' ? '. Use $number(), or read.types' : '';
  throw new ItemError(`${symbol} needs a number, not a value of type ${typeOf(value)}${advice}`);
}

function arithmetic(symbol: string, compute: (a: number, b: number) => number) {
  return (a: Found, b: Found): Found => {
    checkOperand(symbol, a);
    checkOperand(symbol, b);
    if (a === undefined || b === undefined) return undefined;
    const result = compute(a, b);
    if (Math.abs(result) <= Number.MAX_SAFE_INTEGER) return result;
    throw new ItemError(
      `${a} ${symbol} ${b} is ${Number.isFinite(result) ? 'too large to compute exactly' : 'not a finite number'}`,
    );
  };
}

/** Negative, zero or positive. Doubles order two numbers rightly unless they round to the same one. */
function compareExactly(a: number | ExactNumber, b: number | ExactNumber): number {
  const [left, right] = [a, b].map((value) => (typeof value === 'number' ? value : Number(value.text))) as [
    number,
    number,
  ];
  if (left !== right) return left < right ? -1 : 1;
  if (areEqual(a, b)) return 0;
  throw inexactOperand(a instanceof ExactNumber ? a : (b as ExactNumber));
}

function comparison(symbol: string, holds: (a: number | string, b: number | string) => boolean) {
  return (a: Found, b: Found): Found => {
    if (typeof a === 'number' && typeof b === 'number') return holds(a, b);
    if (typeof a === 'string' && typeof b === 'string') return holds(a, b);
    const types = [typeOf(a), typeOf(b)];
    if (types.every((type) => type === 'number')) return holds(compareExactly(a as ExactNumber, b as ExactNumber), 0);
    if (types.includes(undefined) && types.every((type) => !type || type === 'number' || type === 'string')) return;
    const advice = types.includes('string') && types.includes('number') ? '. Use $number(), or read.types' : '';
    throw new ItemError(
      `${symbol} compares two numbers or two strings, not ${types.map((type) => type ?? 'nothing').join(' and ')}${advice}`,
    );
  };
}

/** JSONata's operators, made safe for `ExactNumber`. Compiled and interpreted expressions both use these. */
export const OPERATORS: Record<string, (a: Found, b: Found) => Found> = {
  '+': arithmetic('+', (a, b) => a + b),
  '-': arithmetic('-', (a, b) => a - b),
  '*': arithmetic('*', (a, b) => a * b),
  '/': arithmetic('/', (a, b) => a / b),
  '%': arithmetic('%', (a, b) => a % b),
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
    checkOperand('-', a);
    return a === undefined ? a : -a;
  },
  /** Drops the noise of binary arithmetic before a computed number becomes text, as JSONata does for every number. */
  tidy: (a) => (typeof a === 'number' && !Number.isInteger(a) ? Number(a.toPrecision(15)) : a),
  /** Guards the result of a filter, which is a position where it is a number. */
  position(a) {
    if (a instanceof ExactNumber) throw inexactOperand(a);
    return a;
  },
};
