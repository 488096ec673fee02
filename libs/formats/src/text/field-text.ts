import { ItemError, textOfScalar, toDecimal, type Value } from '#core';
import { characterName } from '../faults';

const CONTROL = /[\p{Cc}\u2028\u2029]/u;

/** Fails for a list or an object, naming it as `what`. */
export function scalarText(value: Value, what: string): string {
  const text = textOfScalar(value);
  if (text !== undefined) return text;
  const kind = Array.isArray(value) ? 'a list' : 'an object';
  throw new ItemError(`${what} is ${kind}, where one value is needed; use "map" to pick or join its parts`);
}

/** A value as the text of a record's field or a segment's element, where a number has no exponent. */
export function fieldText(value: Value): string {
  return typeof value === 'string' ? value : (toDecimal(value) ?? scalarText(value, 'the value'));
}

/** Fails if the text would break the line that it is written on. */
export function refuseControls(text: string): void {
  const control = CONTROL.exec(text)?.[0];
  if (control) throw new ItemError(`the control character ${characterName(control)} cannot be written within a line`);
}
