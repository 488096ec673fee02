// A sheet's rows go to the CSV reader as lines, so that titles, headers and totals are found by the same rules.
import { MessageError } from '#core';
import { csv } from '../csv/csv';
import { findLayout } from '../csv/layout';
import { csvLines } from '../csv/reader';
import { extendRow, type Row } from '../csv/row';
import { overLimit, quoted } from '../faults';
import type { ItemSink } from '../format';
import type { LineSink } from '../text/line-splitter';
import { NO_BYTES } from '../text/text-stream';
import type { Expansion } from './archive';
import { columnName, ERRORS, NO_RESULT, type SheetRow } from './sheet-rows';
import type { XlsxSettings } from './xlsx';

/** A row's dead letter is CSV text that a person can correct, after a first line that starts like this. */
export const ROW_MARK = 'sheet=';

const DIALECT = csv.readSettings.parse({ format: 'csv', delimiter: ',' });
/** As many as the CSV reader looks at to find the header. */
const SAMPLE_ROWS = 50;
/** A sheet may claim thousands of columns that are only coloured. */
const MOST_SPARE_COLUMNS = 50;
const NEEDS_QUOTES = /^ |[",\r\n]/;

/** Says what the CSV reader found in the words of a sheet. */
function reworded(message: string): string {
  return message
    .replace(/^(the header on )?line (?=\d)/, '$1row ')
    .replace(/; a cell that holds "," needs quotes$/, '; give its column a heading');
}

function rewording<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof MessageError ? new MessageError(reworded(error.message)) : error;
  }
}

/** Turns a sheet's rows as CSV lines into items. A row with an error in a cell fails alone. */
export class SheetLines implements LineSink {
  private readonly rows: LineSink;

  constructor(
    private readonly settings: XlsxSettings,
    sheetName: string,
    sink: ItemSink,
  ) {
    const mark = Buffer.from(`${ROW_MARK}${sheetName.replace(/\s/g, ' ')}\n`);
    this.rows = csvLines(
      { ...DIALECT, ...settings },
      {
        item: (item) => sink.item(item),
        fault: (error, row) => sink.fault(reworded(error), row.length > 0 ? Buffer.concat([mark, row]) : row),
        drop: (note) => sink.drop?.(reworded(note)),
      },
    );
  }

  line(text: string, number: number, ending: string): void {
    const error = text.includes('#') ? this.errorIn(text, number) : undefined;
    if (error) return this.badLine(error, Buffer.from(text), number);
    rewording(() => this.rows.line(text, number, ending));
  }

  badLine(error: string, content: Buffer, number: number): void {
    rewording(() => this.rows.badLine(error, content, number));
  }

  end(): void {
    rewording(() => this.rows.end?.());
  }

  private errorIn(text: string, number: number): string | undefined {
    const row: Row = { cells: [] };
    extendRow(row, text, { delimiter: ',', quote: '"' });
    const index = row.cells.findIndex((cell) => cell === NO_RESULT || (!this.settings.keepErrors && ERRORS.has(cell)));
    const cell = row.cells[index];
    if (cell === undefined) return undefined;
    const place = `row ${number}: cell ${columnName(index)}${number}`;
    return cell === NO_RESULT
      ? `${place} has a formula whose result was not saved; correct the value, or save the workbook in Excel and send it again`
      : `${place} has the error ${quoted(cell)}; correct the value, or set "keepErrors"`;
  }
}

const lengthOf = (cells: string[]) => cells.reduce((sum, cell) => sum + cell.length + 1, 0);

const withComma = (number: string) => number.replace('.', ',');
const unlikeThousands = (number: string) => (number.at(-4) === '.' ? `${number}0` : number);

/** Writes a sheet's rows as CSV lines of equal width. */
export class SheetTable {
  private sample: SheetRow[] | undefined = [];
  private width = 0;
  private latest = 0;
  /** By column: how a cell that is a number with a fraction is written, so that `types` cannot mistake it. */
  private readonly notations = new Map<number, (number: string) => string>();

  constructor(
    private readonly settings: XlsxSettings,
    private readonly lines: SheetLines,
    private readonly expansion: Expansion,
  ) {}

  add(row: SheetRow): void {
    if (row.number <= this.settings.skip) return;
    // Many cells may share one long text.
    this.expansion.add(lengthOf(row.cells));
    if (!this.sample) this.write(row);
    else if (this.sample.push(row) >= SAMPLE_ROWS) this.start(this.sample);
  }

  end(): void {
    if (this.sample) this.start(this.sample);
    this.lines.end();
  }

  private start(sample: SheetRow[]): void {
    const { header, columns, types = {} } = this.settings;
    this.sample = undefined;
    const filled = Math.max(0, ...sample.map(({ cells }) => cells.length));
    const claimed = Math.min(sample[0]?.sheetWidth ?? 0, filled + MOST_SPARE_COLUMNS);
    this.width = header ? Math.max(filled, claimed) : (columns?.length ?? filled);

    const notations = Object.entries(types).flatMap(([name, { type, decimal, group }]) => {
      if (decimal === ',' || group === '.') return { name, notation: withComma };
      return type === 'decimal' && !decimal ? { name, notation: unlikeThousands } : [];
    });
    if (notations.length > 0) {
      const lines = sample.map(({ cells, number }) => ({ text: this.lineOf(cells), number, ending: '\n' }));
      const names = rewording(() => findLayout(lines, { ...DIALECT, header, columns }))?.names ?? [];
      for (const { name, notation } of notations) this.notations.set(names.indexOf(name), notation);
    }
    for (const row of sample) this.write(row);
  }

  private write({ number, cells, fractions }: SheetRow): void {
    const { lines, settings } = this;
    // One empty row tells a total from the rows after it. More matter only to `skipLast`.
    const empty = Math.min(number - this.latest - 1, settings.skipLast + 1);
    for (let above = empty; above > 0; above--) lines.line('', number - above, '\n');
    this.latest = number;
    this.expansion.add(this.width + empty);
    if (lengthOf(cells) > settings.maxItemBytes)
      return lines.badLine(`row ${number} ${overLimit(settings.maxItemBytes)}`, NO_BYTES, number);
    for (const index of fractions) {
      const notation = this.notations.get(index);
      if (notation) cells[index] = notation(cells[index] as string);
    }
    lines.line(this.lineOf(cells), number, '\n');
  }

  private lineOf(cells: string[]): string {
    const written = cells.map((cell) => (NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell));
    return written.join(',') + ','.repeat(Math.max(0, this.width - cells.length));
  }
}
