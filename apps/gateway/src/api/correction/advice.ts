import type { Route } from '#config';
import { isItemId } from '#core';
import { formatNamed } from '#formats';
import type { Letter } from '#store';

function aloneIn({ read }: Route): string {
  const { isTable, itemAlone = 'this record' } = formatNamed(read.format);
  const isFramed = isTable && (read.records ?? read.trailer ?? read.skipLast);
  return isFramed ? "this item's rows, between the lines that the letter has around them" : itemAlone;
}

/** Whether a letter holds one record of a message that had, or may have had, others. */
export function isPiece({ read }: Route, { id, details: { form, neighbours } }: Letter): boolean {
  const stoodAlone = read.format === 'raw' || (neighbours?.complete && neighbours.fingerprints.length === 0);
  return form === 'message' && isItemId(id) && !stoodAlone;
}

/** How many items at the start of a letter's message a retry passes over. A record of `sentRecords` counts as one. */
export function countGoneOn({ details: { sentRecords = 0, skip = 0 } }: Letter): number {
  return sentRecords + skip;
}

export function firstItems(count: number): string {
  return count === 1 ? 'first item' : `first ${count.toLocaleString('en')} items`;
}

/** Tells an operator what a correction of this letter consists of. */
export function adviceOn(route: Route, letter: Letter): string {
  const { form, content } = letter.details;
  if (form === 'output') return 'Give this one item as JSON, with the fields that it had before map.';
  if (form === 'record' && route.group !== undefined)
    return 'Give these rows as a JSON list. For one marked $unreadable, correct its text, or put the row in its place.';
  if (form !== 'message') return 'Give this one item as JSON.';
  if (isPiece(route, letter))
    return `Give only ${aloneIn(route)}. Leave out the rest of the message, which was handled without it.`;
  const gone = countGoneOn(letter);
  if (gone === 0) return 'Give the whole message. All of its items are then delivered.';
  if (!content)
    return `Its ${firstItems(gone)} went on, and its content was not kept to compare a correction with. Send the rest as a new message, and discard this letter.`;
  return `Give the whole message. Leave its ${firstItems(gone)} unchanged: what has gone on is not sent again.`;
}
