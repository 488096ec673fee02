import { KeyIndex } from './key-index';
import { PackedRows, type TableRow } from './packed-rows';

const MAX_ROWS = 2_000_000;
const BLOCK_ROWS = 4096;

/** What a table's file held at one time. */
export class TableRows {
  /** Of each row: its line in a CSV file, its row in a sheet, or its place in a JSON array. */
  readonly numbers: number[] = [];
  /** Empty if there are no rows. */
  readonly columns = new Set<string>();
  /** Whether the file ends with a line break. */
  endsLine = false;
  private readonly index = new KeyIndex();
  /** Full blocks. The rows after them are kept as objects, which are quicker to look up. */
  private readonly blocks: PackedRows[] = [];
  private latest: TableRow[] = [];

  constructor(private readonly key: readonly string[] = []) {}

  get count(): number {
    return this.numbers.length;
  }

  /** The row at a place from 0 to below `count`. */
  at(place: number): TableRow {
    const block = this.blocks[Math.floor(place / BLOCK_ROWS)] ?? this.latest;
    return block.at(place % BLOCK_ROWS) as TableRow;
  }

  find(key: readonly string[]): TableRow | undefined {
    return this.index.find(key, (place) => this.rowWith(key, place));
  }

  lacks(column: string): boolean {
    return this.count > 0 && !this.columns.has(column);
  }

  add(row: TableRow, number: number): void {
    if (this.count === MAX_ROWS) throw new Error(`it has more than the limit of ${MAX_ROWS} rows`);
    for (const column in row) this.columns.add(column);
    if (this.key.length > 0) this.index.add(this.newKeyOf(row, number), this.count);
    this.numbers.push(number);
    if (this.latest.push(row) < BLOCK_ROWS) return;
    this.blocks.push(new PackedRows(this.latest, [...this.columns]));
    this.latest = [];
  }

  private rowWith(key: readonly string[], place: number): TableRow | undefined {
    const row = this.at(place);
    return this.key.every((column, at) => row[column] === key[at]) ? row : undefined;
  }

  private newKeyOf(row: TableRow, number: number): string[] {
    const cells = this.key.map((column) => {
      if (!Object.hasOwn(row, column)) throw new Error(`row ${number} has no ${column}, which "key" names`);
      return row[column] as string;
    });
    if (cells.every((cell) => cell === '')) throw new Error(`row ${number} has nothing under ${this.key.join(', ')}`);
    const earlier = this.index.find(cells, (place) => this.rowWith(cells, place) && this.numbers[place]);
    if (earlier === undefined) return cells;
    const shown = cells.map((cell) => JSON.stringify(cell)).join(', ');
    throw new Error(`rows ${earlier} and ${number} have the same key, ${shown}`);
  }
}
