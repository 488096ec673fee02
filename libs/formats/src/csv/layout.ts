import { MessageError } from '#core';
import { ambiguity, rivalTable } from './preamble';
import type { Dialect } from './row';
import { countFitting, looksLikeHeader, sampleRows, type Candidate, type Line, type SampleRow } from './sample';

export interface ShapeSettings {
  delimiter?: string | undefined;
  quote: string;
  escape?: string | undefined;
  header: boolean;
  columns?: string[] | undefined;
}

/** What the first lines of a file say about the rest. */
export interface TableShape extends Dialect {
  /** By position. Empty for a column with no heading. */
  names: string[];
  /** The header as it was written, with its line end. */
  headerText: string;
  /** The last line that is no data. */
  headerEnd: number;
}

export const DELIMITERS = [',', ';', '\t', '|'];

/** Finds the delimiter and the header. `undefined` if the sample holds no row. Fails where it would have to guess. */
export function findLayout(sample: Line[], settings: ShapeSettings): TableShape | undefined {
  const { quote, escape, header, columns } = settings;
  const delimiters = settings.delimiter === undefined ? DELIMITERS : [settings.delimiter];
  const candidates = delimiters.map((delimiter) => candidate(sample, delimiter, settings));
  if (candidates.every(({ rows }) => rows.length === 0)) return undefined;
  const { delimiter, rows, start, width } = best(candidates, settings);
  const row = rows[start];
  if (!row) return undefined;
  if (!header) {
    const names = columns ?? Array.from({ length: width }, (_, index) => numberedColumn(index));
    return { delimiter, quote, escape, names, headerText: '', headerEnd: 0 };
  }
  const spaced = row.text.split(delimiter).every((part, index) => part.startsWith(' ') === index > 0);
  return {
    delimiter,
    quote,
    escape,
    spaced,
    names: headerNames(row, columns),
    headerText: row.text,
    headerEnd: row.last,
  };
}

export function numberedColumn(index: number): string {
  return `column${index + 1}`;
}

function candidate(sample: Line[], delimiter: string, { quote, escape, header, columns }: ShapeSettings): Candidate {
  const rows = sampleRows(sample, { delimiter, quote, escape });
  const start = !header ? 0 : columns ? namedHeader(rows, columns) : headerBelowTitles(rows);
  const width = header ? (rows[start]?.cells.length ?? 0) : (columns?.length ?? commonWidth(rows));
  return { delimiter, rows, start, width, fitting: countFitting(rows.slice(start), width) };
}

function commonWidth(rows: SampleRow[]): number {
  const count = (width: number) => rows.filter(({ cells }) => cells.length === width).length;
  const widths = new Set(rows.map(({ cells }) => cells.length).filter(Boolean));
  return [...widths].sort((a, b) => count(b) - count(a))[0] ?? 1;
}

function comparable(name: string): string {
  return name.trim().replace(/\s+/g, ' ').normalize().toLowerCase();
}

export function missingColumns({ cells }: SampleRow, columns: string[]): string[] {
  const present = new Set(cells.map(comparable));
  return columns.filter((column) => !present.has(comparable(column)));
}

/** Of the rows that hold most of the names, the one that stands below titles, or else the first. */
function namedHeader(rows: SampleRow[], columns: string[]): number {
  const missing = rows.map((row) => missingColumns(row, columns).length);
  const fewest = Math.min(...missing);
  const belowTitles = headerBelowTitles(rows);
  return missing[belowTitles] === fewest ? belowTitles : missing.indexOf(fewest);
}

/** Rows are passed over only if they look like titles, and a table with a plausible header follows. */
function headerBelowTitles(rows: SampleRow[]): number {
  const start = rows.findLastIndex((row, index) => {
    if (index === 0 || row.filled < 2 || !rows.slice(0, index).every((above) => isTitle(above, row))) return false;
    const below = rows.slice(index + 1);
    // One column of text such as "Smith, John" is no table under a title.
    if (row.cells.length === 2 && (below.length === 0 || row.cells[1]?.startsWith(' '))) return false;
    return looksLikeHeader(row) && countFitting(below, row.cells.length) * 2 >= below.length;
  });
  return Math.max(start, 0);
}

function isTitle({ cells, filled, text }: SampleRow, header: SampleRow): boolean {
  if (filled * 2 <= header.filled) return true;
  const prose = /^#|[,;:] \S|:[,;\t]|\d{4}/.test(text);
  return prose && (filled < header.filled || cells.length !== header.cells.length);
}

/** Lines, since the wrong delimiter makes several rows of one whose quoted cell has line breaks. */
function linesFitting({ rows, start, width }: Candidate): number {
  return rows.slice(start).reduce((sum, row) => sum + countFitting([row], width) * (row.last - row.first + 1), 0);
}

function best(candidates: Candidate[], { header, columns }: ShapeSettings): Candidate {
  const missing = ({ rows, start }: Candidate) => {
    const row = rows[start];
    return header && columns ? (row ? missingColumns(row, columns) : columns).length : 0;
  };
  const splits = ({ width, fitting }: Candidate) => Number(width > 1 && fitting > 0);
  const compare = (a: Candidate, b: Candidate) =>
    missing(a) - missing(b) ||
    splits(b) - splits(a) ||
    Number(a.width === 0) - Number(b.width === 0) ||
    (splits(a) && linesFitting(b) - linesFitting(a)) ||
    a.start - b.start ||
    Number(splits(b) && b.delimiter === '\t') - Number(splits(a) && a.delimiter === '\t') ||
    (header ? b.width - a.width : 0);
  const [first, ...others] = candidates.toSorted(compare) as [Candidate, ...Candidate[]];
  if (!splits(first) || missing(first) > 0) return first;
  for (const other of others.filter((each) => missing(each) === 0)) {
    const table = rivalTable(first, other, header);
    if (table) return table;
  }
  const [second] = others;
  if (second && compare(first, second) === 0) throw ambiguity(first, second);
  return first;
}

function headerNames(row: SampleRow, columns: string[] = []): string[] {
  const where = `the header on line ${row.first}`;
  if (row.text.includes('\0')) {
    throw new MessageError(
      `${where} has NUL bytes, so the file is no text, or is UTF-16; if so, set "encoding" to utf-16le or utf-16be`,
    );
  }
  if (row.fault) throw new MessageError(`${where} ${row.fault}`);
  const missing = missingColumns(row, columns);
  if (missing.length > 0) {
    const present = row.cells.join(', ').slice(0, 300);
    throw new MessageError(
      `${where} lacks ${missing.join(', ')} (it has ${present}); correct "columns" or "types", or set "header" to false if there is none`,
    );
  }
  const named = new Map(columns.map((column) => [comparable(column), column]));
  const names = row.cells.map((cell) => {
    const name = cell.trim();
    return columns.includes(name) ? name : (named.get(comparable(name)) ?? name);
  });
  const seen = new Set<string>();
  for (const [index, name] of names.entries()) {
    const key = name || numberedColumn(index);
    if (seen.has(key)) {
      throw new MessageError(
        `${where} has "${key}" twice; name the columns yourself with "columns", "header: false" and "skip"`,
      );
    }
    seen.add(key);
  }
  return names;
}
