import type { Route } from '#config';
import { isItemId } from '#core';
import type { Letter } from '#store';

/** One record of a format, as a message of its own. */
const ALONE: Record<string, string> = {
  csv: 'this row, under its header',
  ndjson: 'this line',
  lines: 'this line',
  json: 'this element, in the array that it stood in',
  xml: 'this element, within the elements that it stood in',
  'idoc-xml': 'this IDoc, within the elements that it stood in',
  'idoc-flat': 'this IDoc',
  x12: 'this transaction set, within its ISA and GS envelopes',
  edifact: 'this EDIFACT message, within its UNB envelope',
  fixed: "this item's records, between any header and trailer",
};

/** Whether a letter holds one record of a message that had, or may have had, others. */
export function isPiece({ read }: Route, { id, details: { form, neighbours } }: Letter): boolean {
  const stoodAlone = read.format === 'raw' || (neighbours?.complete && neighbours.fingerprints.length === 0);
  return form === 'message' && isItemId(id) && !stoodAlone;
}

export function firstItems(count: number): string {
  return count === 1 ? 'first item' : `first ${count.toLocaleString('en')} items`;
}

/** Tells an operator what a correction of this letter consists of. */
export function adviceOn(route: Route, letter: Letter): string {
  const { form, skip, content } = letter.details;
  if (form === 'output') return 'Give this one item as JSON, with the fields that it had before map.';
  if (form !== 'message') return 'Give this one item as JSON.';
  if (isPiece(route, letter))
    return `Give only ${ALONE[route.read.format] ?? 'this record'}. Leave out the rest of the message, which was handled without it.`;
  if (!skip) return 'Give the whole message. None of it has gone on.';
  if (!content)
    return `Its ${firstItems(skip)} went on, and its content was not kept to compare a correction with. Send the rest as a new message, and discard this letter.`;
  return `Give the whole message. Leave its ${firstItems(skip)} unchanged: what has gone on is not sent again.`;
}
