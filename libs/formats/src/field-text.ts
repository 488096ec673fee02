import { ExactNumber, ItemError, plainText, type Value } from '#core';

/** A single value as text, where null is empty. Fails for a list or an object, naming it as `what`. */
export function scalarText(value: Value, what: string): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object') return plainText(value);
  if (value === null) return '';
  if (value instanceof ExactNumber) return value.text;
  const kind = Array.isArray(value) ? 'a list' : 'an object';
  throw new ItemError(`${what} is ${kind}, where one value is needed; use "map" to pick or join its parts`);
}

/** Encodes an item's text. If that fails, the error names the first field that cannot be encoded. */
export function encodeItem<Data>(text: string, value: Value, encode: (text: string) => Data): Data {
  try {
    return encode(text);
  } catch (error) {
    if (error instanceof ItemError) blameField(value, '', encode);
    throw error;
  }
}

function blameField(value: Value, path: string, encode: (text: string) => unknown): void {
  if (typeof value === 'object' && value !== null) {
    for (const [name, member] of Object.entries(value as Record<string, Value>)) {
      blameField(member, Array.isArray(value) ? `${path}[${name}]` : path ? `${path}.${name}` : name, encode);
    }
  } else if (typeof value === 'string' && path !== '') {
    try {
      encode(value);
    } catch (error) {
      throw error instanceof ItemError ? new ItemError(`${path}: ${error.message}`) : error;
    }
  }
}
