// Files whose rows are of several kinds: a header record, a trailer, or `records`.
import { ItemError, setField, UsageError, type Fields } from '#core';
import { DELIMITERS, findLayout, missingColumns, numberedColumn, type ShapeSettings, type TableShape } from './layout';
import { isTooWide, widthFault } from './row';
import { sampleRows, type Line, type SampleRow } from './sample';
import type { RowKindSettings } from './settings';

export type RecordKind = RowKindSettings & { each?: string };

export interface RowKinds {
  header: boolean | RowKindSettings;
  records?: RecordKind[] | undefined;
  trailer?: RowKindSettings | undefined;
}

type Settings = Omit<ShapeSettings, 'header'> & RowKinds;

export function hasRowKinds({ header, records, trailer }: Record<string, unknown> | RowKinds): boolean {
  return typeof header === 'object' || records !== undefined || trailer !== undefined;
}

export function headerKindOf({ header }: RowKinds): RowKindSettings | undefined {
  return typeof header === 'object' ? header : undefined;
}

/** What `equals` is compared with. */
export function markOf(cells: string[]): string {
  return cells[0]?.trim() ?? '';
}

/**
 * The cells of a header record or trailer of this kind, or nothing for another row. It may lack delimiters, as `TRL000001`
 * does, unless its mark is so short that the row could be data.
 */
export function frameCells(cells: string[], { equals, columns }: RowKindSettings): string[] | undefined {
  const mark = markOf(cells);
  if (mark === equals) return cells;
  if (!equals || !mark.startsWith(equals) || !/\p{L}{3}$/u.test(equals) || isTooWide(cells, 1)) return undefined;
  const rest = mark.slice(equals.length);
  if (!/^[\d\s]/.test(rest)) return undefined;
  if (columns?.length === 1) return [mark];
  return [equals, ...(columns?.length === 2 ? [rest.trim()] : rest.trim().split(/\s+/))];
}

function marksOf(kinds: (RowKindSettings | undefined)[]): string[] {
  return kinds.flatMap((kind) => kind?.equals ?? []);
}

/** Fails with a `UsageError` for settings that cannot go together. */
export function checkKinds(settings: Settings): void {
  const { records, trailer, columns, escape, delimiter } = settings;
  if (escape && (delimiter === undefined ? DELIMITERS : [...delimiter]).includes(escape))
    throw new UsageError('"escape" cannot be a delimiter');
  const marks = marksOf([headerKindOf(settings), trailer, ...(records ?? [])]);
  const twice = marks.find((mark, at) => marks.indexOf(mark) < at);
  if (twice) throw new UsageError(`two kinds of row have "equals: ${twice}"`);
  if (!records) return;
  if (columns) throw new UsageError('with "records", each kind of row has its own "columns"');
  if (records.slice(0, -1).some(({ equals }) => equals === undefined))
    throw new UsageError('every entry of "records" but the last needs "equals" to be known by');
  const starts = records.filter(({ each }) => each === undefined);
  if (starts.length === 0) throw new UsageError('one entry of "records" must have no "each", to start an item');
  const taken = starts.flatMap((kind) => kind.columns ?? []).find((name) => records.some(({ each }) => each === name));
  if (taken) throw new UsageError(`"${taken}" names both a column and the list of an "each"`);
}

/** A row's cells by name. Fails with an `ItemError`, whose text follows the words that say where. */
export function fieldsOf(
  cells: string[],
  { equals, columns }: RowKindSettings,
  delimiter: string,
  trim: boolean,
): Fields {
  if (columns && (cells.length < columns.length || isTooWide(cells, columns.length))) {
    const layout = equals === undefined ? 'its layout' : `the layout of ${equals}`;
    throw new ItemError(widthFault(cells, layout, columns.length, delimiter));
  }
  const fields: Fields = {};
  for (let index = 0; index < (columns ?? cells).length; index++) {
    const cell = cells[index] as string;
    setField(fields, columns?.[index] ?? numberedColumn(index), trim ? cell.trim() : cell);
  }
  return fields;
}

/** The layout of the rows between header record and trailer. Those two are at `frameLines`, if the sample has them. */
export function findKindsLayout(sample: Line[], settings: Settings): { layout: TableShape; frameLines: Set<number> } {
  const { quote, escape, records = [], trailer, columns } = settings;
  const header = headerKindOf(settings);
  const marks = marksOf([header, trailer, ...records]);
  const rowsBy = (delimiter: string, lines = sample) => sampleRows(lines, { delimiter, quote, escape });
  const countMarked = (delimiter: string) =>
    rowsBy(delimiter).filter(({ cells }) => cells.length > 1 && marks.includes(markOf(cells))).length;
  const delimiter =
    settings.delimiter ?? DELIMITERS.filter(countMarked).toSorted((a, b) => countMarked(b) - countMarked(a))[0];

  const isFrame = ({ cells }: SampleRow, at: number) =>
    (header && at === 0) || [header, trailer].some((kind) => kind && frameCells(cells, kind));
  const frameLines = new Set<number>();
  for (const { first, last } of rowsBy(delimiter ?? ',').filter(isFrame))
    for (let number = first; number <= last; number++) frameLines.add(number);
  const body = sample.filter(({ number }) => !frameLines.has(number));

  const namesColumns = (by: string) => {
    const [first] = rowsBy(by, body);
    return !columns || (first !== undefined && missingColumns(first, columns).length === 0);
  };
  const hasNames =
    records.length === 0 &&
    (header ? (delimiter ? [delimiter] : DELIMITERS).some(namesColumns) : settings.header === true);
  const layout =
    findLayout(body, { ...settings, delimiter, header: hasNames }) ??
    findLayout(sample, { ...settings, delimiter, header: false });
  return {
    layout: layout ?? {
      delimiter: delimiter ?? ',',
      quote,
      escape,
      names: columns ?? [],
      headerText: '',
      headerEnd: 0,
    },
    frameLines,
  };
}
