import { ItemError, textOfScalar, type Value } from '#core';
import { typeOf } from '#expressions';

export const MAX_KEY_BYTES = 1024;
const MAX_QUOTED_CHARACTERS = 60;

export function fitsBytes(data: string | Buffer, limitBytes: number): boolean {
  // No UTF-16 unit takes more than three bytes.
  return 3 * data.length <= limitBytes || Buffer.byteLength(data) <= limitBytes;
}

/** The result of `source` as text that the store, a file name and a URL can all hold unchanged. */
export function keyText(value: Value, source: string): string {
  const text = textOfScalar(value);
  if (text === undefined) throw new ItemError(`${source} gives ${shown(value)}, where one text or number is needed`);
  if (!fitsBytes(text, MAX_KEY_BYTES)) throw new ItemError(`${source} gives more than ${MAX_KEY_BYTES} bytes`);
  if (!text.isWellFormed()) throw new ItemError(`${source} gives text that is not valid Unicode`);
  return text;
}

/** A value in few words, for an error. */
export function shown(value: Value): string {
  if (value === null) return 'null';
  const text = textOfScalar(value);
  if (text === undefined) return `an ${typeOf(value)}`;
  const start = text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}...` : text;
  return typeof value === 'string' ? JSON.stringify(start) : start;
}
