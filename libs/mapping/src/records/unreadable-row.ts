// Among the rows of a group's dead letter, a row that could not be read stands as `{ $unreadable, text }`.
import type { ReadConfig } from '#config';
import { isFields, ItemError, type Fields, type Value } from '#core';
import { encodeMessage, encodingOfMessage, openReader } from '#formats';

/** Those that have just been read. Alone, such a row might read well, though it did not in its file. */
const justRead = new WeakSet<Fields>();

/** `content` is a message that holds the row alone. It is kept as `base64` where text would change it. */
export function unreadableRow(read: ReadConfig, error: string, content: Buffer): Fields {
  const text = encodingOfMessage(read, content).decode(content);
  const isText = text !== undefined && encodeMessage(read, text).equals(content);
  const row: Fields = { $unreadable: error, ...(isText ? { text } : { base64: content.toString('base64') }) };
  justRead.add(row);
  return row;
}

export function isUnreadableRow(row: Value): row is Fields {
  return isFields(row) && typeof row.$unreadable === 'string';
}

/** Reads such rows again, since they or the settings may have been corrected. Fails with an `ItemError` if one is still bad. */
export function rereader(read: ReadConfig): (rows: Value[]) => Value[] {
  const open = openReader(read);

  function reread(row: Fields): Value[] {
    const fail = (error: string): never => {
      throw new ItemError(`${error}. The rows next to it are held with it, since it may belong to their group`);
    };
    const { $unreadable, text, base64 } = row as Partial<Record<string, string>>;
    const values: Value[] = [];
    if (!justRead.has(row)) {
      const reader = open({ item: ({ value }) => values.push(value), fault: fail });
      reader.push(text === undefined ? Buffer.from(base64 ?? '', 'base64') : encodeMessage(read, text));
      reader.end();
    }
    return values.length > 0 ? values : fail($unreadable as string);
  }

  return (rows) =>
    rows.some(isUnreadableRow) ? rows.flatMap((row) => (isUnreadableRow(row) ? reread(row) : [row])) : rows;
}
