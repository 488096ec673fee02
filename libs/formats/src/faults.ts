// The words in which every format says what is wrong.
import { formatSize, ItemError, type Value } from '#core';

const QUOTED_LENGTH = 60;

/** Users' text for an error, cut to a readable length. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text);
}

/** Puts the place before the text of an `ItemError`, and leaves any other error as it is. */
export function failedAt(place: string, error: unknown): unknown {
  return error instanceof ItemError ? new ItemError(`${place}: ${error.message}`) : error;
}

/** Why an item was not read, to follow the words that say where. */
export function overLimit(maxItemBytes: number): string {
  return `is larger than ${formatSize(maxItemBytes)}; raise "maxItemBytes" and send it again`;
}

export function characterName(character: string): string {
  const code = `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
  return /\p{C}/u.test(character) ? code : `"${character}" (${code})`;
}

export function lacks(encoding: string, character: string): ItemError {
  return new ItemError(`the encoding ${encoding} has no character ${characterName(character)}`);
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
      throw failedAt(path, error);
    }
  }
}
