import { ItemError } from './errors';
import { MAX_NESTING } from './json';
import { MiB } from './units';
import { ExactNumber, setField, type Fields, type Value } from './value';

/** Of one text, and of a whole result, where every value counts as `VALUE_CHARACTERS` beside its text. */
export const MAX_CHARACTERS = 64 * MiB;
const VALUE_CHARACTERS = 8;

export const tooLarge = () => new ItemError(`it makes a value of more than ${MAX_CHARACTERS / MiB} MiB`);

/**
 * Copies what an expression or a user's module made into plain data, and fails for what JSON cannot hold or is past
 * the limits. `undefined` is left out of an object, and is null in a list.
 */
export function toValue(made: unknown): Value {
  let room = MAX_CHARACTERS;
  const trail: (string | number)[] = [];

  function refuse(what: string, depth: number): never {
    throw new ItemError(`${depth === 0 ? 'the result' : trail.slice(0, depth).join('.')} is ${what}`);
  }

  function copy(value: unknown, depth: number): Value {
    const text = value instanceof ExactNumber ? value.text : value;
    room -= VALUE_CHARACTERS + (typeof text === 'string' ? text.length : 0);
    if (room < 0) throw tooLarge();
    if (typeof value === 'string' || typeof value === 'boolean' || value instanceof ExactNumber) return value;
    if (typeof value === 'number') return Number.isFinite(value) ? value : refuse('not a finite number', depth);
    if (typeof value === 'bigint') return new ExactNumber(String(value));
    if (value === null || value === undefined) return null;
    if (typeof value !== 'object') refuse(`a ${typeof value}, which is not data`, depth);
    if (depth >= MAX_NESTING) refuse(`nested more than ${MAX_NESTING} levels deep, or contains itself`, 0);
    if (Array.isArray(value)) {
      const list: Value[] = [];
      for (let at = 0; at < value.length; at++) list.push(copy(value[(trail[depth] = at)], depth + 1));
      return list;
    }
    const kind = Object.prototype.toString.call(value);
    if (kind === '[object Date]') return (value as Date).toJSON() ?? refuse('an invalid date', depth);
    if (kind !== '[object Object]') refuse(`a ${kind.slice(8, -1)}, which JSON cannot hold`, depth);
    const members = value as Record<string, unknown>;
    if (typeof members['toJSON'] === 'function') return copy((value as { toJSON(): unknown }).toJSON(), depth + 1);
    if (typeof members['apply'] === 'function' || typeof members['implementation'] === 'function') {
      refuse('a function, which is not data', depth);
    }
    const fields: Fields = {};
    for (const name of Object.keys(members)) {
      trail[depth] = name;
      room -= name.length;
      if (members[name] !== undefined) setField(fields, name, copy(members[name], depth + 1));
    }
    return fields;
  }

  return copy(made, 0);
}
