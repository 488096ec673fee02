// `skipLast` expects a footer. Where a file has lost it, the last lines are data.
import { DELIMITERS, type TableShape } from './layout';
import type { CsvReadSettings } from './reader';
import { extendRow, isBlank, isTooWide, type Dialect, type Row } from './row';
import type { HeldLine } from './row-cutter';
import { markOf } from './row-kinds';
import { totalLabel } from './total-labels';

const COUNTED = '(?:row|record|line|item)s?';
/** A cell such as `EOF`, `TRL0002`, `End of report`, `Record count:` or `2 rows`. */
const FOOTER_LABEL = new RegExp(
  String.raw`^\W*(?:(?:end|eof|eot|trl|trailer|ftr|footer|count|page|${COUNTED}(?: count)?)[\W\d]*$|(?:end of|total for|eof)\b|\d+ ${COUNTED}\b)`,
  'i',
);
const NUMBER = /^[^\p{L}]*\d[^\p{L}]*$/u;
/** As a first cell that all rows share, such as `D`, it names their kind. */
const KIND_MARK = /^[A-Z\d]{1,3}$/;

function cellsOf({ text }: HeldLine, dialect: Dialect): string[] {
  const row: Row = { cells: [] };
  extendRow(row, text, dialect);
  return row.open === undefined ? row.cells : [...row.cells, row.open];
}

/** Whether each cell is text or a number as others of its column are, and most that are always filled are filled. */
function resembles(cells: string[], rows: string[][]): boolean {
  const [mark, ...others] = new Set(rows.map(markOf));
  if (rows.length > 1 && others.length === 0 && KIND_MARK.test(mark ?? '') && markOf(cells) !== mark) return false;
  let [due, missing] = [0, 0];
  for (const [index, cell] of cells.entries()) {
    const column = rows.map((row) => row[index] ?? '').filter((above) => !isBlank(above));
    const isDue = column.length === rows.length;
    if (isDue) due++;
    if (!isBlank(cell)) {
      if (column.length > 0 && !column.some((above) => NUMBER.test(above) === NUMBER.test(cell))) return false;
    } else if (isDue && index === 0) return false;
    else if (isDue) missing++;
  }
  return missing === 0 || 2 * missing < due;
}

function isTableRow(line: HeldLine, cells: string[], width: number, rows: string[][]): boolean {
  if (cells.every(isBlank) || isTooWide(cells, width)) return false;
  if (FOOTER_LABEL.test(markOf(cells)) || totalLabel(cells, line.text)?.plain) return false;
  if (cells.length >= width && width > 1) return resembles(cells, rows);
  // A row that is cut has no line end, and only part of its last cell.
  if (cells.length < width && line.ending !== '') return false;
  const whole = cells.length > 1 ? cells.slice(0, -1) : cells;
  // One cell of text could be any footer.
  const isTelling = whole.length > 1 || /^\S*\d\S*$/.test(markOf(whole));
  return isTelling && rows.length > 0 && resembles(whole, rows);
}

/** The first of the `skipped` lines, as far as they read as rows like those `above` them. */
export function rowsAmong(
  skipped: HeldLine[],
  above: HeldLine[],
  layout: TableShape | undefined,
  settings: CsvReadSettings,
): HeldLine[] {
  const { records, trailer, skip, delimiter } = settings;
  // A missing trailer fails the message.
  if (trailer) return [];
  const width = layout ? layout.names.findLastIndex(Boolean) + 1 : 0;
  const rows = above
    .flatMap((line) => (layout && line.number > layout.headerEnd ? [cellsOf(line, layout)] : []))
    .filter((cells) => cells.length >= width && !cells.every(isBlank));
  const isRow = (line: HeldLine, dialect: Dialect) => {
    const cells = cellsOf(line, dialect);
    if (records) return records.some(({ equals }) => equals === markOf(cells));
    return isTableRow(line, cells, layout ? width : cells.length, rows);
  };
  const dialects = layout
    ? [layout]
    : (delimiter ? [delimiter] : DELIMITERS).map((by) => ({ ...settings, delimiter: by }));
  const lines = skipped.filter(({ number }) => number > skip);
  const footerAt = lines.findIndex((line) => !dialects.some((dialect) => isRow(line, dialect)));
  return footerAt < 0 ? lines : lines.slice(0, footerAt);
}
