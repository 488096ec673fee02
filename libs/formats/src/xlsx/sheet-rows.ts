import { quoted } from '../faults';
import { damaged } from './archive';
import { formattedText, numberText, PLAIN } from './cell-formats';
import { PartParser, TextRuns, unescaped, type Attributes, type PartHandler } from './part-parser';
import type { Sheet, Workbook } from './workbook';

const MOST_COLUMNS = 16_384;
/** Work between two chances for other work to run. */
const STEP_CHARACTERS = 32_768;
const LETTERS = 26;
const A = 0x41;

/** Stands in for a formula whose result was not saved. */
export const NO_RESULT = '#NO_RESULT!';
export const ERRORS = new Set([
  ...['#N/A', '#NAME?', '#GETTING_DATA'],
  ...'DIV/0 VALUE REF NUM NULL SPILL CALC FIELD BLOCKED CONNECT BUSY PYTHON UNKNOWN'
    .split(' ')
    .map((name) => `#${name}!`),
]);

export interface SheetRow {
  /** As Excel shows it. */
  number: number;
  /** Up to the last that has a value. */
  cells: string[];
  /** The indexes of the cells that are numbers with a decimal point. */
  fractions: number[];
  /** How many columns the sheet says that it uses, or 0. */
  sheetWidth: number;
}

export function columnName(index: number): string {
  const letter = String.fromCharCode(A + (index % LETTERS));
  return index < LETTERS ? letter : columnName(Math.floor(index / LETTERS) - 1) + letter;
}

/** From 0 for a reference such as `A7`. */
function columnIndex(reference: string): number {
  let column = 0;
  for (let at = 0, code; (code = reference.charCodeAt(at)) >= A; at++) column = column * LETTERS + (code & 0x1f);
  return column - 1;
}

/** Streams the rows that have a value, some at a time. */
export async function* rowsOf(book: Workbook, sheet: Sheet): AsyncIterable<SheetRow[]> {
  const cells = new SheetCells(book, sheet);
  const parser = new PartParser(sheet.path, cells);
  for await (const text of book.archive.textOf(sheet.path)) {
    for (let at = 0; at < text.length; at += STEP_CHARACTERS) {
      parser.write(text.slice(at, at + STEP_CHARACTERS));
      yield cells.rows.splice(0);
    }
  }
  parser.end();
}

class SheetCells implements PartHandler {
  readonly rows: SheetRow[] = [];
  private row: SheetRow = { number: 0, cells: [], fractions: [], sheetWidth: 0 };
  private column = -1;
  private cell: Attributes | undefined;
  private stored: string | undefined;
  private hasFormula = false;
  private readonly runs = new TextRuns();

  constructor(
    private readonly book: Workbook,
    private readonly sheet: Sheet,
  ) {}

  open(element: string, attributes: Attributes): void {
    if (element === 'c') this.openCell(attributes);
    else if (element === 'f') this.hasFormula = true;
    else if (element === 'row') this.openRow(attributes['r']);
    else if (element === 'dimension') this.row.sheetWidth = columnIndex(attributes['ref']?.split(':')[1] ?? '') + 1;
    else this.runs.open(element);
  }

  close(element: string, text: string): void {
    if (element === 'row' && this.row.cells.length > 0) this.rows.push(this.row);
    else if (!this.cell) return;
    else if (element === 'v') this.stored = text;
    else if (element === 'c') this.closeCell(this.cell);
    else if (element === 'is') this.stored = this.runs.take();
    else this.runs.close(element, text);
  }

  private openRow(reference: string | undefined): void {
    const { number: previous, sheetWidth } = this.row;
    const number = reference === undefined ? previous + 1 : Number(reference);
    if (!(number > previous))
      throw damaged(`a row of ${quoted(this.sheet.name)} is out of order after row ${previous}`);
    this.row = { number, cells: [], fractions: [], sheetWidth };
    this.column = -1;
  }

  private openCell(attributes: Attributes): void {
    const reference = attributes['r'];
    const column = reference === undefined ? this.column + 1 : columnIndex(reference);
    if (column <= this.column || column >= MOST_COLUMNS) this.fail('is followed by a cell that is out of place');
    this.column = column;
    this.cell = attributes;
    this.stored = undefined;
    this.hasFormula = false;
  }

  private closeCell({ t: type = 'n', s: style }: Attributes): void {
    const text = this.textOf(type, Number(style ?? 0));
    this.cell = undefined;
    if (text === '') return;
    const { cells } = this.row;
    while (cells.length < this.column) cells.push('');
    cells.push(text);
  }

  private textOf(type: string, style: number): string {
    const { stored, book } = this;
    if (this.hasFormula) {
      // Programs that cannot calculate store nothing, or a zero.
      const isEmptyText = stored === '' && type === 'str';
      if (stored ? stored === '0' && type === 'n' && book.awaitsCalculation : !isEmptyText) return NO_RESULT;
    }
    if (!stored) return '';
    const format = book.formats[style] ?? PLAIN;
    switch (type) {
      case 's':
        return book.strings[Number(stored)] ?? this.fail('refers to a text that is missing');
      case 'n': {
        const number = numberText(stored) ?? this.fail(`has ${quoted(stored)} as its number`);
        const formatted = formattedText(number, format, book.is1904);
        if (formatted === undefined && number.includes('.')) this.row.fractions.push(this.column);
        return formatted ?? number;
      }
      case 'inlineStr':
        return stored;
      case 'str':
        return unescaped(stored);
      case 'b':
        return String(stored === '1' || stored === 'true');
      case 'e':
        return ERRORS.has(stored) ? stored : '#UNKNOWN!';
      case 'd':
        return format.kind === 'date' ? stored.replace(/T00:00:00(?:\.0+)?Z?$/, '') : stored;
      default:
        return this.fail(`has the unknown type ${quoted(type)}`);
    }
  }

  private fail(cause: string): never {
    const cell = columnName(Math.max(this.column, 0)) + this.row.number;
    throw damaged(`cell ${cell} of ${quoted(this.sheet.name)} ${cause}`);
  }
}
