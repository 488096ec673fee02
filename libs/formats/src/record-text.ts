import { ItemError, toDecimal, type Value } from '#core';
import { characterName } from './encoding';
import { scalarText } from './field-text';

const QUOTED_LENGTH = 60;
const CONTROL = /[\p{Cc}\u2028\u2029]/u;

/** A value as the text of a record's field or a segment's element, where a number has no exponent. */
export function fieldText(value: Value): string {
  return typeof value === 'string' ? value : (toDecimal(value) ?? scalarText(value, 'the value'));
}

/** Fails if the text would break the line that it is written on. */
export function refuseControls(text: string): void {
  const control = CONTROL.exec(text)?.[0];
  if (control) throw new ItemError(`the control character ${characterName(control)} cannot be written within a line`);
}

/** Users' text for an error, cut to a readable length. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text);
}

/** Puts the place before the text of an `ItemError`, and leaves any other error as it is. */
export function failedAt(place: string, error: unknown): unknown {
  return error instanceof ItemError ? new ItemError(`${place}: ${error.message}`) : error;
}
