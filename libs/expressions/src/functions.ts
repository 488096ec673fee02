import {
  ExactNumber,
  isFields,
  ItemError,
  MAX_CHARACTERS,
  parseJson,
  stringifyJson,
  tooLarge,
  toValue,
  type Value,
} from '#core';
import { DATE_FUNCTIONS } from './dates/functions';
import { isExact, replacing, standardFunction, type Definition, type Focus, type Implementation } from './definitions';
import { MAX_LIST_LENGTH, tooLong } from './limits';
import { NUMBER_FUNCTIONS } from './numbers/functions';
import { approximate, canonical, OPERATORS, toText, typeOf, type Found } from './operators';
import { children, descendants, lookUp, sequenceOf, type Sequence } from './selection';

/** For a function whose numbers are positions, widths or counts. */
const approximating = (original: Implementation): Implementation =>
  function (...operands) {
    return original.apply(this, operands.some(isExact) ? operands.map(approximate) : operands);
  };

function guarding(name: string, check: (this: Focus, ...operands: Found[]) => void): [string, Definition] {
  return replacing(name, (original) =>
    approximating(function (...operands) {
      check.apply(this, operands);
      return original.apply(this, operands);
    }),
  );
}

function own(name: string, implementation: Implementation): [string, Definition] {
  return [name, { _jsonata_function: true, implementation }];
}

const spent = new WeakMap<object, number>();

/** Counts what one evaluation makes out of nothing, so that a loop cannot fill the memory before time runs out. */
function spend({ environment }: Focus, characters: number): void {
  const total = (spent.get(environment.base ?? environment) ?? 0) + characters;
  if (total > MAX_CHARACTERS) throw tooLarge();
  if (environment.base) spent.set(environment.base, total);
}

function range(this: Focus, from: Found, to: Found): Found {
  if (![from, to].every((end) => end === undefined || Number.isSafeInteger(end))) {
    throw new ItemError('a range needs a whole number of up to 15 digits on each side');
  }
  if (typeof from !== 'number' || typeof to !== 'number' || from > to) return undefined;
  const length = to - from + 1;
  if (length > MAX_LIST_LENGTH) throw tooLong();
  spend(this, 8 * length);
  return sequenceOf(Array.from({ length }, (_, at) => from + at));
}

/** JSON laid out as `JSON.stringify` does with an indent of two. */
function indented(value: Value, margin = '\n'): string {
  if (!Array.isArray(value) && !isFields(value)) return stringifyJson(value);
  const inner = `${margin}  `;
  const members = Object.entries(value).map(
    ([name, member]) => inner + (Array.isArray(value) ? '' : `${JSON.stringify(name)}: `) + indented(member, inner),
  );
  const body = members.length > 0 ? members.join() + margin : '';
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

function stringify(value: Found, indent: Found): Found {
  if (value === undefined) return undefined;
  // JSONata wraps an input that is a list.
  const input = Array.isArray(value) && 'outerWrapper' in value ? value[0] : value;
  return indent && typeof input === 'object' ? indented(toValue(input)) : toText(input);
}

/** JSONata's own compares every pair, and cannot be stopped at the time limit. */
function distinct(list: Found): Found {
  if (!Array.isArray(list) || list.length <= 1) return list;
  const seen = new Set<string>();
  const firsts = (toValue(list) as Value[]).filter((value) => seen.size < seen.add(canonical(value)).size);
  return (list as Sequence).sequence ? sequenceOf(firsts) : firsts;
}

export function splitText(text: string, separator: string, limit = Infinity): string[] {
  const parts = text.split(separator, Math.min(limit, MAX_LIST_LENGTH + 1));
  if (parts.length > MAX_LIST_LENGTH) throw tooLong();
  return parts;
}

/** A regular expression is left to JSONata, which is told to stop just past the limit. */
const boundedSplit = (original: Implementation): Implementation =>
  function (text, separator, limit) {
    const most = Math.min((limit as number | undefined) ?? Infinity, MAX_LIST_LENGTH + 1);
    if (typeof text === 'string' && typeof separator === 'string' && most >= 0) return splitText(text, separator, most);
    const parts = original.call(this, text, separator, most) as unknown as Promise<string[] | undefined>;
    return parts.then((found) => {
      if (found && found.length > MAX_LIST_LENGTH) throw tooLong();
      return found;
    }) as unknown as Found;
  };

const spreadingObjects = (original: Implementation): Implementation =>
  function spread(value): Found {
    if (!Array.isArray(value)) return value instanceof ExactNumber ? value : original.call(this, value);
    const parts = value.flatMap((element) => spread.call(this, element) as Value);
    return value.length > 0 ? parts : sequenceOf(parts);
  };

function keysOf(value: Found): string[] {
  if (Array.isArray(value)) return [...new Set(value.flatMap(keysOf))];
  return isFields(value) ? Object.keys(value) : [];
}

/** The functions that replace JSONata's own, and those that `lower` calls. */
export const FUNCTIONS = new Map<string, Definition>([
  ...Object.entries(OPERATORS).map(([symbol, operator]) => own(` ${symbol}`, operator)),
  own(' ..', range),
  own(' wildcard', children),
  own(' descendant', descendants),
  own(' field', (input, name) => lookUp(input, name as string)),
  replacing('lookup', () => (input, name) => lookUp(input, name as string)),
  replacing('keys', () => (value) => sequenceOf(keysOf(value))),
  replacing('distinct', () => distinct),
  replacing('string', () => stringify),
  replacing('split', (original) => approximating(boundedSplit(original))),
  replacing('spread', spreadingObjects),
  replacing('clone', () => (value) => (value === undefined ? value : toValue(value))),
  // Evaluating text as an expression would let a sender run code, outside every limit.
  replacing('eval', () => (text) => (text === undefined ? text : parseJson(text as string))),
  replacing(
    'type',
    (original) =>
      function (value) {
        return value instanceof ExactNumber ? typeOf(value) : original.call(this, value);
      },
  ),
  ...NUMBER_FUNCTIONS,
  ...DATE_FUNCTIONS,
  ...['substring', 'match', 'replace'].map((name) => replacing(name, approximating)),
  // Their signatures must not take an ExactNumber for an object.
  ...['merge', 'each', 'sift'].map((name) => replacing(name, (original) => original)),
  guarding('pad', function (_, width) {
    spend(this, Math.abs(Number(width ?? 0)));
  }),
  guarding('join', function (texts, separator) {
    const between = (separator as string | undefined)?.length ?? 0;
    const length = (texts as string[] | undefined)?.reduce((sum, text) => sum + text.length + between, 0) ?? 0;
    if (length > MAX_CHARACTERS) throw tooLarge();
  }),
]);

export function functionNamed(name: string): Definition | undefined {
  return FUNCTIONS.get(name) ?? standardFunction(name);
}
