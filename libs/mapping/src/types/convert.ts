import type { FieldType } from '#config';
import { errorText, isFields, ItemError, textOfScalar, UsageError, type Fields, type Value } from '#core';
import { formatNamed } from '#formats';
import { shown } from '../key-text';
import { currencyCheck } from './currency-signs';
import { dateParser } from './date';
import { DecimalMarks, type InMessage } from './decimal-marks';
import { numberParser, type Evidence } from './number';

type Convert = (value: Value) => Value;

const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1', 'x'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
]);

function parseBoolean(text: string): boolean {
  const value = BOOLEANS.get(text.toLowerCase());
  if (value === undefined) throw new ItemError(`is not one of ${[...BOOLEANS.keys()].join(', ')}`);
  return value;
}

/** Its error continues the sentence "The field is this value, which...". */
type Parse = (text: string, value: Value) => Value;

function converter(path: string, parse: Parse, lenient: boolean): Convert {
  return (value) => {
    try {
      const text = textOfScalar(value)?.trim();
      if (text === undefined) throw new ItemError('is not text. Name a field within it, such as #text');
      return text === '' ? null : parse(text, value);
    } catch (error) {
      if (lenient) return value;
      throw new ItemError(`${path} is ${shown(value)}, which ${errorText(error)}`);
    }
  };
}

/** Converts a field of an object that belongs to the caller, and copies what lies between. Names may hold dots. */
function fieldConverter(path: string, convert: Convert): (fields: Fields) => void {
  const convertAll: Convert = (value) => (Array.isArray(value) ? value.map(convertAll) : convert(value));
  const inner = [...path.matchAll(/\./g)].map(({ index }) => {
    let within: Convert | undefined;
    const rest = path.slice(index + 1);
    return {
      name: path.slice(0, index),
      convert: (value: Value) => (within ??= copying([fieldConverter(rest, convert)]))(value),
    };
  });
  const candidates = [{ name: path, convert: convertAll }, ...inner];
  return (fields) => {
    for (const candidate of candidates) {
      if (Object.hasOwn(fields, candidate.name))
        fields[candidate.name] = candidate.convert(fields[candidate.name] as Value);
    }
  };
}

function copying(converters: ((fields: Fields) => void)[]): Convert {
  return function convert(value): Value {
    if (Array.isArray(value)) return value.map(convert);
    if (!isFields(value)) return value;
    const copy = { ...value };
    for (const convertField of converters) convertField(copy);
    return copy;
  };
}

/**
 * Gives a copy of an item's value with its fields converted. A field that is absent stays absent. With
 * `lenient`, one that cannot be converted stays as it is, and only a clash with `decimalComma` fails. `format` is the one that the items were read in.
 * An item without a `scope` counts as a message of its own. `decimalComma` is the item's.
 */
export function compileTypes(
  types: Record<string, FieldType>,
  { lenient = false, format = '' } = {},
): (value: Value, scope?: InMessage, decimalComma?: string) => Value {
  const marks = new DecimalMarks();
  let message: object;
  function parserFor(path: string, type: FieldType): Parse {
    if (type.type === 'boolean') return parseBoolean;
    if (type.type === 'date') return dateParser(type.format, format !== '' && !!formatNamed(format).hasTypedCells);
    const checkCurrency = currencyCheck();
    return numberParser(
      type,
      (evidence, text) => marks.notice(evidence, path, text),
      (sign) => checkCurrency(message, sign),
    );
  }
  const convert = copying(
    Object.entries(types).map(([path, type]) => {
      try {
        return fieldConverter(path, converter(path, parserFor(path, type), lenient));
      } catch (error) {
        throw new UsageError(`read.types.${path}: ${errorText(error)}`);
      }
    }),
  );
  return (value, scope = { message: {} }, decimalComma) => {
    message = scope.message;
    if (lenient && decimalComma === undefined) return convert(value);
    marks.startItem(scope, decimalComma);
    const converted = convert(value);
    marks.checkItem();
    return converted;
  };
}

type Notice = (evidence: Evidence, text: string) => void;

/** Reports what the numbers in a value show of their decimal mark. */
export function compileMarkSearch(types: Record<string, FieldType>): (value: Value, notice: Notice) => void {
  let present: Notice;
  const search = copying(
    Object.entries(types).flatMap(([path, type]) => {
      if (type.type !== 'decimal' && type.type !== 'integer') return [];
      const parse = numberParser(type, (evidence, text) => present(evidence, text));
      const look = converter(path, parse, true);
      return fieldConverter(path, (value) => (typeof value === 'string' && /[.,]/.test(value) ? look(value) : value));
    }),
  );
  return (value, notice) => {
    present = notice;
    search(value);
  };
}
