// The delimiter that cuts most rows alike may be that of a title, or the decimal comma of the table's numbers.
import { MessageError } from '#core';
import { countFitting, isNumber, looksLikeHeader, type Candidate, type SampleRow } from './sample';

/** More rows than this that are cut alike are a table, whatever follows them. */
const MAX_PREAMBLE_ROWS = 25;
const QUOTED = /"[^"]*"/g;
const NUMBER_WITH_COMMAS = /(?<![\p{L}\d,])\d+(?:,\d+)+/gu;

export function ambiguity(a: Candidate, b: Candidate): MessageError {
  return new MessageError(`its cells could be separated by "${a.delimiter}" or by "${b.delimiter}"; set "delimiter"`);
}

/** The table that `other` finds, if the delimiter of `chosen` only seems to make one. Fails if both may be right. */
export function rivalTable(chosen: Candidate, other: Candidate, hasHeader: boolean): Candidate | undefined {
  const start = other.start || other.rows.findIndex(({ cells }) => cells.length > 1);
  const [head, ...body] = start < 0 ? [] : other.rows.slice(start);
  const chosenRows = chosen.rows.slice(chosen.start);
  const [chosenHead] = chosenRows;
  if (!head || !chosenHead || body.length === 0 || head.first < chosenHead.first) return undefined;

  const width = hasHeader ? head.cells.length : other.width;
  const rival = { ...other, start, width, fitting: countFitting([head, ...body], width) };
  const above = chosenRows.filter(({ first }) => first < head.first);
  const alongside = chosenRows.slice(above.length);
  // The rival's header may be a line within a quoted cell.
  if (alongside[0]?.first !== head.first) return undefined;
  if (width < 2 || rival.fitting * 2 <= body.length + 1 || above.length > MAX_PREAMBLE_ROWS) return undefined;
  if (rival.fitting < 2 || rival.fitting < countFitting(alongside, chosen.width) - 1) return undefined;

  const separates = (row: SampleRow) => separatesCells(row, chosen.delimiter);
  const startsWithProse = !separates(chosenHead);
  const mostlySeparates = body.filter(separates).length * 2 > body.length;
  const hasDecimals =
    chosen.delimiter === ',' && body.some(({ cells }) => cells.some((cell) => cell.search(NUMBER_WITH_COMMAS) >= 0));
  if (!hasHeader) return above.length > 0 && startsWithProse && !mostlySeparates ? { ...rival, start: 0 } : undefined;

  if (countFitting(alongside.slice(0, 1), chosen.width) > 0) {
    // Both delimiters cut the rival's header, so only numbers can tell them apart.
    if (separates(head) || /\d,\d/.test(head.text) || !looksLikeHeader(head)) return undefined;
    if (hasDecimals && !mostlySeparates) return rival;
    if (above.length > 0 && (chosen.width === 2 || mostlySeparates)) throw ambiguity(chosen, other);
    return undefined;
  }
  if (!looksLikeHeader(head)) {
    if (hasDecimals && above.length === 1 && startsWithProse) throw ambiguity(chosen, other);
    return undefined;
  }
  const isWider = width > chosen.width;
  if (mostlySeparates && !startsWithProse && !isWider) {
    if (rival.fitting > body.length) throw ambiguity(chosen, other);
    return undefined;
  }
  // Lines such as `Customer;ACME` make a small table of their own, and so does a table above a footer.
  const tableRows = above.filter(separates).length;
  const [upper, lower] = [hasNumberColumn(above), hasNumberColumn([head, ...body])];
  if (tableRows > 1 && upper && !lower) return undefined;
  if (tableRows < 3 || (lower && (!upper || (isWider && chosen.width === 2)))) return rival;
  throw ambiguity(chosen, other);
}

/** False if the row has the delimiter only as punctuation, within numbers or within quotes. */
function separatesCells({ text }: SampleRow, delimiter: string): boolean {
  const bare = text.replace(QUOTED, '').replace(NUMBER_WITH_COMMAS, '');
  return (delimiter === '\t' ? bare : bare.replaceAll(`${delimiter} `, '')).includes(delimiter);
}

/** True if a column has a heading with only numbers below it. */
function hasNumberColumn([head, ...body]: SampleRow[]): boolean {
  return (head?.cells ?? []).some(
    (name, index) => !isNumber(name) && body.every(({ cells }) => isNumber(cells[index] ?? '')),
  );
}
