import { setField } from '#core';

export type TableRow = Record<string, string>;

/** Rows as one text, which takes less memory than objects, and gives the garbage collector next to no work. */
export class PackedRows {
  private readonly text: string;
  /** 0, and then where each cell ends in the text, row by row. A cell that a row lacks has the complement. */
  private readonly ends: Int32Array;

  constructor(
    rows: TableRow[],
    private readonly columns: string[],
  ) {
    const cells: string[] = [];
    this.ends = new Int32Array(rows.length * columns.length + 1);
    let [at, end] = [0, 0];
    for (const row of rows) {
      for (const column of columns) {
        const cell = Object.hasOwn(row, column) ? row[column] : undefined;
        if (cell) cells.push(cell);
        this.ends[++at] = cell === undefined ? ~end : (end += cell.length);
      }
    }
    this.text = cells.join('');
  }

  at(place: number): TableRow {
    const { text, ends, columns } = this;
    const row: TableRow = {};
    let at = place * columns.length;
    for (const column of columns) {
      const start = ends[at] as number;
      const end = ends[++at] as number;
      if (end >= 0) setField(row, column, text.slice(start < 0 ? ~start : start, end));
    }
    return row;
  }
}
