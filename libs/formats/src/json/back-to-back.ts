import { MessageError, type Item } from '#core';
import { JsonScanner } from './scanner';

/** The items of a line that holds several objects with nothing but spaces between them. Undefined for any other. */
export function objectsOfLine(text: string, line: number): Item[] | undefined {
  if (!text.startsWith('{') || !text.endsWith('}')) return undefined;
  const items: Item[] = [];
  let isSound = true;
  const sink = { item: (item: Item) => void items.push(item), fault: () => void (isSound = false) };
  const scanner = new JsonScanner([], Infinity, sink, line);
  try {
    scanner.push(text);
    scanner.end();
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    isSound = false;
  }
  return isSound ? items : undefined;
}
