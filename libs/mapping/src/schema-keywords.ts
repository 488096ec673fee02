import type { FuncKeywordDefinition } from 'ajv';
import type { DataValidateFunction, DataValidationCxt } from 'ajv/dist/types';
import { compareNumbers, ExactNumber, ItemError, setField, stringifyJson, toDecimal } from '#core';
import type { Fields, Numeric, Value } from '#core';
import { canonical } from '#expressions';

/** From each list and object that `standIn` copied to its original. */
const originals = new WeakMap<object, Value>();

/**
 * The value itself if it holds no `ExactNumber`. Otherwise a copy with a double in the place of each, which is whole
 * only if that number is, so that ajv sees the right types. The keywords below look through to the original.
 */
export function standIn(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof ExactNumber)
    return decimalOf(value).includes('.') ? 0.5 : Math.min(Math.max(Number(value.text), -1e308), 1e308);
  const members = value as Fields;
  let copy: Fields | undefined;
  for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const member = members[name] as Value;
    if (typeof member !== 'object') continue;
    const replaced = standIn(member);
    if (replaced !== member)
      setField((copy ??= Array.isArray(value) ? ([...value] as never) : { ...members }), String(name), replaced);
  }
  if (copy) originals.set(copy, value);
  return copy ?? value;
}

function originalMember(holder: object, name: string | number): Value {
  return ((originals.get(holder) ?? holder) as Fields)[name] as Value;
}

function decimalOf(number: Value): string {
  const decimal = toDecimal(number);
  if (decimal === undefined) throw new ItemError('a number has too many digits to be checked');
  return decimal;
}

const compare = (a: Value, b: Value) => compareNumbers(a as Numeric, b as Numeric);

function isMultiple(a: Value, b: Value): boolean {
  const [whole, fraction = ''] = decimalOf(a).split('.');
  const [unitWhole, unitFraction = ''] = decimalOf(b).split('.');
  if (fraction.length > unitFraction.length) return false;
  return BigInt(`${whole}${fraction.padEnd(unitFraction.length, '0')}`) % BigInt(`${unitWhole}${unitFraction}`) === 0n;
}

function isAmong(options: Value[]): (value: Value) => boolean {
  const scalars = new Set(options);
  const texts = new Set(options.map(canonical));
  return (value) => (typeof value === 'object' ? texts.has(canonical(value)) : scalars.has(value));
}

type Rule = [
  keyword: string,
  type: 'number' | 'array' | undefined,
  demand: string,
  test: (setting: Value) => (value: Value) => boolean,
];

const RULES: Rule[] = [
  ['minimum', 'number', 'must be at least', (limit) => (value) => compare(value, limit) >= 0],
  ['maximum', 'number', 'must be at most', (limit) => (value) => compare(value, limit) <= 0],
  ['exclusiveMinimum', 'number', 'must be more than', (limit) => (value) => compare(value, limit) > 0],
  ['exclusiveMaximum', 'number', 'must be less than', (limit) => (value) => compare(value, limit) < 0],
  ['multipleOf', 'number', 'must be a multiple of', (unit) => (value) => isMultiple(value, unit)],
  ['const', undefined, 'must be', (option) => isAmong([option])],
  ['enum', undefined, 'must be one of', (options) => isAmong(options as Value[])],
  [
    'uniqueItems',
    'array',
    'must not repeat a value, since uniqueItems is',
    (wanted) => (list) => !wanted || new Set((list as Value[]).map(canonical)).size === (list as Value[]).length,
  ],
];

/** Replace ajv's keywords of these names, which compare doubles: there, 19.99 is no multiple of 0.01. */
export function exactKeywords(root: () => Value): (FuncKeywordDefinition & { keyword: string })[] {
  function original(data: Value, context: DataValidationCxt | undefined): Value {
    if (typeof data === 'object' && data !== null) return originals.get(data) ?? data;
    if (typeof data !== 'number') return data;
    if (context?.parentData) return originalMember(context.parentData, context.parentDataProperty);
    return root();
  }
  return RULES.map(([keyword, type, demand, test]) => ({
    keyword,
    ...(type && { type }),
    compile(_, schema) {
      const setting = originalMember(schema, keyword);
      const passes = test(setting);
      const message = `${demand} ${stringifyJson(setting).slice(0, 200)}`;
      const validate: DataValidateFunction = (data: Value, context) => {
        if (passes(original(data, context))) return true;
        validate.errors = [{ keyword, message, params: {} }];
        return false;
      };
      return validate;
    },
  }));
}
