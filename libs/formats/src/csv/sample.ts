// The first lines of a file, as one delimiter cuts them.
import { extendRow, isBlank, rowFault, type Dialect, type Row } from './row';

export interface Line {
  text: string;
  number: number;
  ending: string;
}

export interface SampleRow {
  /** Empty if it has a `fault`. */
  cells: string[];
  fault: string | undefined;
  filled: number;
  text: string;
  first: number;
  last: number;
}

export interface Candidate {
  delimiter: string;
  rows: SampleRow[];
  /** Where the table starts in `rows`. */
  start: number;
  width: number;
  /** How many rows have that width. */
  fitting: number;
}

export function sampleRows(sample: Line[], dialect: Dialect): SampleRow[] {
  const rows: SampleRow[] = [];
  for (let index = 0; index < sample.length;) {
    const from = index;
    const row: Row = { cells: [] };
    let sound: boolean;
    do {
      if (row.open !== undefined) row.open += '\n';
      sound = extendRow(row, (sample[index++] as Line).text, dialect);
    } while (row.open !== undefined && index < sample.length);
    sound &&= row.open === undefined;
    if (!sound) index = from + 1;
    const lines = sample.slice(from, index);
    const cells = sound ? row.cells : [];
    const filled = cells.filter((cell) => !isBlank(cell)).length;
    const text = lines.map((line) => line.text + line.ending).join('');
    const [first, last] = [(lines[0] as Line).number, (lines.at(-1) as Line).number];
    if (filled > 0 || !sound) rows.push({ cells, fault: sound ? undefined : rowFault(row), filled, text, first, last });
  }
  return rows;
}

export function countFitting(rows: SampleRow[], width: number): number {
  return rows.filter(({ cells }) => cells.length >= width && cells.slice(width).every(isBlank)).length;
}

export function isNumber(cell: string): boolean {
  return /^[-+\s]*\d[\d\s.,:/-]*$/.test(cell) && !/^(19|20)\d\d$/.test(cell);
}

export function looksLikeHeader({ cells, filled }: SampleRow): boolean {
  return !cells.some(isNumber) && new Set(cells.filter((cell) => !isBlank(cell))).size === filled;
}
