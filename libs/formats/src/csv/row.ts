export interface Dialect {
  delimiter: string;
  /** Empty if nothing is quoted. */
  quote: string;
  /** Makes text of a quote, delimiter, line end or another such character after it. */
  escape?: string | undefined;
  /** Whether the spaces after a delimiter belong to it. */
  spaced?: boolean;
}

/** A row that is being read. `open` is the text so far of a quoted cell that goes on in the next line. */
export interface Row {
  cells: string[];
  open?: string;
  /** The open cell has no quotes, and goes on because its line end was escaped. */
  isBare?: boolean;
}

/** More than a spreadsheet has. */
const MAX_COLUMNS = 20_000;

export const STRAY_QUOTE =
  'has a quote that is not closed at the end of its cell; a quote within a quoted cell is doubled';

/** Why `extendRow` gave up on a row, or left it open. */
export function rowFault({ cells }: Row): string {
  return cells.length < MAX_COLUMNS ? STRAY_QUOTE : `has more than ${MAX_COLUMNS} cells`;
}

/** Adds a line to a row. False if it has too many cells, or text after a closing quote leaves them in doubt. */
export function extendRow(row: Row, line: string, dialect: Dialect): boolean {
  const { delimiter, quote, escape, spaced } = dialect;
  if (escape && escape !== quote && (row.isBare || line.includes(escape)))
    return extendEscapedRow(row, line, dialect, escape);
  let { open } = row;
  row.open = undefined;
  let nextQuote = quote === '' ? -1 : line.indexOf(quote);
  for (let at = 0; ; at += delimiter.length) {
    if (row.cells.length >= MAX_COLUMNS) return false;
    if (nextQuote >= 0 && nextQuote < at) nextQuote = line.indexOf(quote, at);
    if (open === undefined && nextQuote >= 0 && afterSpaces(line, at, delimiter) === nextQuote) {
      open = '';
      at = nextQuote + 1;
    }
    if (open === undefined) {
      if (spaced && at > 0) at = afterSpaces(line, at, delimiter);
      const end = line.indexOf(delimiter, at);
      row.cells.push(end < 0 ? line.slice(at) : line.slice(at, end));
      if (end < 0) return true;
      at = end;
      continue;
    }
    let end = line.indexOf(quote, at);
    for (; end >= 0 && line[end + 1] === quote; end = line.indexOf(quote, at)) {
      open += line.slice(at, end + 1);
      at = end + 2;
    }
    if (end < 0) {
      row.open = open + line.slice(at);
      return true;
    }
    row.cells.push(open + line.slice(at, end));
    open = undefined;
    at = afterSpaces(line, end + 1, delimiter);
    if (at === line.length) return true;
    if (!line.startsWith(delimiter, at)) return false;
  }
}

/** As `extendRow`. An escape character before ordinary text is itself text, as in `C:\temp`. */
function extendEscapedRow(row: Row, line: string, { delimiter, quote, spaced }: Dialect, escape: string): boolean {
  let cell = row.open;
  let isQuoted = cell !== undefined && !row.isBare;
  row.open = row.isBare = undefined;
  for (let at = 0; ; at += delimiter.length) {
    if (row.cells.length >= MAX_COLUMNS) return false;
    if (cell === undefined) {
      const start = afterSpaces(line, at, delimiter);
      isQuoted = line[start] === quote;
      at = isQuoted ? start + 1 : spaced && at > 0 ? start : at;
      cell = '';
    }
    let from = at;
    for (; at < line.length; at++) {
      const [character, next] = [line[at], line[at + 1]];
      if (character === escape && next === undefined) {
        Object.assign(row, { open: cell + line.slice(from, at), isBare: !isQuoted });
        return true;
      }
      const isPair =
        character === escape
          ? next === quote || next === escape || next === delimiter[0]
          : isQuoted && character === quote && next === quote;
      if (isPair) {
        cell += line.slice(from, at);
        from = ++at;
      } else if (isQuoted ? character === quote : line.startsWith(delimiter, at)) break;
    }
    cell += line.slice(from, at);
    if (isQuoted && at === line.length) {
      row.open = cell;
      return true;
    }
    row.cells.push(cell);
    cell = undefined;
    if (isQuoted) at = afterSpaces(line, at + 1, delimiter);
    if (at === line.length) return true;
    if (!line.startsWith(delimiter, at)) return false;
  }
}

function afterSpaces(line: string, at: number, delimiter: string): number {
  while (line.charCodeAt(at) === 0x20 && delimiter !== ' ') at++;
  return at;
}

export function isBlank(cell: string): boolean {
  return cell.trim() === '';
}

/** Empty cells at the end do not count. */
export function isTooWide(cells: string[], width: number): boolean {
  return cells.length > width && !cells.slice(width).every(isBlank);
}

/** For a row that lacks the `width` of its `layout`, to follow the words that say where. */
export function widthFault({ length }: string[], layout: string, width: number, delimiter: string): string {
  const hint = length > width ? `; a cell that holds ${JSON.stringify(delimiter)} needs quotes` : '';
  return `has ${length} ${length === 1 ? 'cell' : 'cells'}, but ${layout} has ${width}${hint}`;
}
