import { errorCode, errorText, ItemError, tooLarge } from '#core';
import { tooDeep, tooLong, tooSlow } from './limits';

const MAX_CAUSE_CHARACTERS = 300;
/** A long expression would push the cause out of sight. */
const MAX_SOURCE_CHARACTERS = 120;

const cut = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}...` : text);

const KNOWN: Record<string, () => ItemError> = { D1011: tooDeep, D1012: tooSlow, D2015: tooLong, D2016: tooLarge };

/** An error of JSONata's or of ours, as one about this expression. */
export function explain(source: string, error: unknown): ItemError {
  const message = errorText(KNOWN[String(errorCode(error))]?.() ?? error);
  // JSONata quotes a value as JSON, in which an ExactNumber shows as an object.
  const cause = message.replace(/\{"text":"(-?\d[\d.eE+-]*)"\}/g, '$1');
  return new ItemError(`${cut(source, MAX_SOURCE_CHARACTERS)}: ${cut(cause, MAX_CAUSE_CHARACTERS)}`);
}

export function explainSyntax(source: string, error: unknown): string {
  const { position } = error as { position?: number };
  const place = position === undefined ? '' : ` at character ${position}`;
  return `${source} is not a valid expression: ${errorText(error)}${place}${adviceOn(source)}`;
}

function adviceOn(source: string): string {
  if (source.includes('==')) return '. Compare with =';
  if (source.includes('<>')) return '. Write != for "is not"';
  if (/^0\d+$/.test(source)) return `. Fixed text needs both kinds of quotes, as in '"${source}"'`;
  if (/&&|\|\|/.test(source)) return '. Join conditions with "and" and "or"';
  if (/!(?!=)/.test(source)) return '. Negate with $not()';
  return /^[\p{L}\d_ .@#-]+$/u.test(source)
    ? '. Put a name with spaces or signs in backticks, as in `Order No` or `@id`'
    : '';
}
