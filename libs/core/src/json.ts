import type * as LosslessJson from 'lossless-json';
import { compareNumbers, numberText, type Numeric } from './decimal';
import { ExactNumber, isFields, type Value } from './value';

/** How deep arrays, objects and XML elements may lie inside one another. */
export const MAX_NESTING = 256;

/** A double holds every number of up to 15 digits with an exponent of up to two. This finds the others, and some text. */
const LONG_NUMBER = /[:,[][ \t\r\n]*(-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d{3})[\d.eE+-]*)/g;

/** A quicker look, which finds more text. V8 skips ahead over a class that is written out, and not over `{16}`. */
const MANY_DIGITS = new RegExp(`${'[\\d.]'.repeat(16)}|\\d[eE][+-]?\\d\\d\\d`);

/** Parses JSON without rounding a number. Throws a `SyntaxError`, also for nesting past `MAX_NESTING`. */
export function parseJson(text: string): Value {
  if (text.length > 2 * MAX_NESTING && nestsTooDeeply(text)) {
    throw new SyntaxError(`JSON is nested more than ${MAX_NESTING} levels deep`);
  }
  let value: Value;
  try {
    value = JSON.parse(text) as Value;
  } catch (error) {
    // JSON.parse does not always give a position, without which a fault in many lines is hard to find.
    if (text.includes('\n')) parseExactly(text);
    throw error;
  }
  if (typeof value === 'number') return parseNumber(text.trim());
  return mayLoseDigits(text) ? parseExactly(text) : value;
}

function parseExactly(text: string): Value {
  const { parse } = require('lossless-json') as typeof LosslessJson;
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as Value;
}

/** JSON on one line, with every `ExactNumber` written as it was read, and no exponent put on a number of usual size. */
export function stringifyJson(value: Value): string {
  return holdsUnusualNumber(value) ? stringifyExactly(value) : JSON.stringify(value);
}

/** A number in JSON's syntax, as a double unless that would change its value. */
export function parseNumber(text: string): Numeric {
  const double = Number(text);
  if (String(double) === text) return double;
  const exact = new ExactNumber(text);
  return Number.isFinite(double) && compareNumbers(double, exact) === 0 ? double : exact;
}

function mayLoseDigits(text: string): boolean {
  if (!MANY_DIGITS.test(text)) return false;
  LONG_NUMBER.lastIndex = 0;
  for (let match; (match = LONG_NUMBER.exec(text));) {
    if (parseNumber(match[1] as string) instanceof ExactNumber) return true;
  }
  return false;
}

function nestsTooDeeply(text: string): boolean {
  let opened = 0;
  for (const bracket of '[{') {
    for (let at = -1; opened <= MAX_NESTING && (at = text.indexOf(bracket, at + 1)) >= 0;) opened++;
  }
  if (opened <= MAX_NESTING) return false;

  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > MAX_NESTING) return true;
  }
  return false;
}

/** JavaScript prints these with an exponent, which many readers refuse for an id or an amount. */
function needsWritingOut(number: number): boolean {
  const size = Math.abs(number);
  return size < 1e-6 ? size > 1e-100 : size >= 1e21 && size < 1e100;
}

/** Whether `JSON.stringify` would write one of its numbers wrongly. */
function holdsUnusualNumber(value: Value | undefined): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'number' && needsWritingOut(value);
  if (value instanceof ExactNumber) return true;
  if (Array.isArray(value)) return value.some(holdsUnusualNumber);
  for (const name in value) if (holdsUnusualNumber(value[name])) return true;
  return false;
}

function stringifyExactly(value: Value): string {
  if (value instanceof ExactNumber) return value.text;
  if (typeof value === 'number' && needsWritingOut(value)) return numberText(value);
  if (Array.isArray(value)) return `[${value.map((element) => stringifyExactly(element ?? null)).join(',')}]`;
  if (!isFields(value)) return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${stringifyExactly(member)}`).join(',')}}`;
}
