const MAX_ROWS = 2_000_000;

export type TableRow = Record<string, string>;

/** By one cell of the key: the only row that has it, or else an index of those rows by the next cell. */
type Index = Map<string, TableRow | Index>;

/** What a table's file held at one time. */
export class TableRows {
  readonly rows: TableRow[] = [];
  /** Of each row: its line in a CSV file, its row in a sheet, or its place in a JSON array. */
  readonly numbers: number[] = [];
  /** Empty if there are no rows. */
  readonly columns = new Set<string>();
  /** Whether the file ends with a line break. */
  endsLine = false;
  private readonly byKey: Index = new Map();

  constructor(private readonly key: readonly string[] = []) {}

  find(key: readonly string[]): TableRow | undefined {
    let found: TableRow | Index | undefined = this.byKey;
    let at = 0;
    while (found instanceof Map) found = found.get(key[at++] as string);
    for (; found && at < key.length; at++) if (found[this.key[at] as string] !== key[at]) return undefined;
    return found;
  }

  lacks(column: string): boolean {
    return this.rows.length > 0 && !this.columns.has(column);
  }

  add(row: TableRow, number: number): void {
    if (this.rows.length === MAX_ROWS) throw new Error(`it has more than the limit of ${MAX_ROWS} rows`);
    for (const column in row) this.columns.add(column);
    if (this.key.length > 0) this.index(row, number);
    this.rows.push(row);
    this.numbers.push(number);
  }

  private index(row: TableRow, number: number): void {
    const cells = this.key.map((column) => {
      if (!Object.hasOwn(row, column)) throw new Error(`row ${number} has no ${column}, which "key" names`);
      return row[column] as string;
    });
    if (cells.every((cell) => cell === '')) throw new Error(`row ${number} has nothing under ${this.key.join(', ')}`);
    const earlier = this.find(cells);
    if (earlier) {
      const rows = `rows ${this.numbers[this.rows.indexOf(earlier)]} and ${number}`;
      throw new Error(`${rows} have the same key, ${cells.map((cell) => JSON.stringify(cell)).join(', ')}`);
    }
    let index = this.byKey;
    for (const [at, cell] of cells.entries()) {
      const taken = index.get(cell);
      if (!taken) return void index.set(cell, row);
      const next: Index =
        taken instanceof Map ? taken : new Map([[taken[this.key[at + 1] as string] as string, taken]]);
      index.set(cell, next);
      index = next;
    }
  }
}
