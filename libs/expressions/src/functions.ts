import jsonata from 'jsonata';
import { decimalValue, ExactNumber, isFields, ItemError, parseJson, parseNumber, toDecimal, type Value } from '#core';
import { MAX_CHARACTERS, MAX_LIST_LENGTH, tooLarge, tooLong, toValue } from './limits';
import { canonical, inexactOperand, OPERATORS, toText, typeOf, type Found } from './operators';
import { children, descendants, lookUp, sequenceOf, type Sequence } from './selection';

/** What JSONata gives a function as `this`. */
export interface Focus {
  environment: { timestamp: Date; base?: object };
  createSequence(...values: Value[]): Value[];
}

type Implementation = (this: Focus, ...operands: Found[]) => Found;

/** A function as JSONata holds it. */
export interface Definition {
  _jsonata_function: true;
  implementation: Implementation;
  signature?: { definition: string; validate(operands: Found[], context: Found): Found[] };
}

/** JSONata exports none of its functions, but shows its environment to this hook before it first awaits. */
function jsonataEnvironment(): jsonata.Environment {
  let environment: jsonata.Environment | undefined;
  const probe = jsonata('1');
  probe.assign(Symbol.for('jsonata.__evaluate_entry') as never, (...seen: unknown[]) => {
    environment = seen[2] as jsonata.Environment;
  });
  void probe.evaluate(null);
  return environment as jsonata.Environment;
}

const standard = jsonataEnvironment();

/** JSONata reads a function's parameters from its length and its source, so a replacement keeps both. */
function replacing(name: string, replace: (original: Implementation) => Implementation): [string, Definition] {
  const definition = standard.lookup(name) as Definition;
  const original = definition.implementation;
  const implementation = Object.defineProperties(replace(original), {
    length: { value: original.length },
    toString: { value: () => original.toString() },
  });
  return [name, { ...definition, implementation }];
}

function guarding(name: string, check: (this: Focus, ...operands: Found[]) => void): [string, Definition] {
  return replacing(
    name,
    (original) =>
      function (...operands) {
        check.apply(this, operands);
        return original.apply(this, operands);
      },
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

function refuseExact(value: Found): void {
  const number = [value].flat().find((entry) => entry instanceof ExactNumber);
  if (number) throw inexactOperand(number);
}

function wholeNumber(value: Found): Found {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw new ItemError('the number is too large to compute exactly');
}

const exactResult = (original: Implementation): Implementation =>
  function (...operands) {
    return wholeNumber(original.apply(this, operands));
  };

const toNumber = (original: Implementation): Implementation =>
  function (value) {
    const number = original.call(this, value);
    if (typeof value !== 'string') return number;
    if (Number.isNaN(number)) throw new ItemError(`${JSON.stringify(value)} is not a number`);
    if (value.length <= 15 && !/[ex]/i.test(value)) return number;
    const decimal = toDecimal(value);
    if (decimal !== undefined) return decimalValue(decimal);
    return /^0[xob]/i.test(value) ? wholeNumber(number) : parseNumber(value.replace(/^(-?)0+(?=\d)/, '$1'));
  };

function stringify(value: Found, indent: Found): Found {
  if (value === undefined) return undefined;
  // JSONata wraps an input that is a list.
  const input = Array.isArray(value) && 'outerWrapper' in value ? value[0] : value;
  if (!indent || typeof input !== 'object') return toText(input);
  return JSON.stringify(toValue(input), (_, member: Value) => (refuseExact(member), member), 2);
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
  replacing('number', toNumber),
  replacing('split', boundedSplit),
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
  ...['sum', 'power', 'parseInteger'].map((name) => replacing(name, exactResult)),
  ...['spread', 'merge', 'each', 'sift'].map((name) => guarding(name, refuseExact)),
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
  return FUNCTIONS.get(name) ?? (standard.lookup(name) as Definition | undefined);
}
