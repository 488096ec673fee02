import { quoted } from '../faults';
import { damaged } from './archive';
import { formattedText, numberText, PLAIN } from './cell-formats';
import { PartParser, TextRuns, unescaped, type Attributes, type PartHandler } from './part-parser';
import { plainRowAt, ROW_END, type PlainCell } from './plain-rows';
import type { Sheet, Workbook } from './workbook';

const MOST_COLUMNS = 16_384;
/** Other work gets its turn after this many. */
const STEP_ROWS = 256;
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
    for (let at = 0; at < text.length;) {
      const plain = parser.isBetweenElements ? plainRowAt(text, at) : undefined;
      const end = plain?.end ?? endOfRow(text, at);
      if (plain) cells.addRow(plain.reference, plain.cells);
      else parser.write(text.slice(at, end));
      at = end;
      if (cells.rows.length >= STEP_ROWS) yield cells.rows.splice(0);
    }
    yield cells.rows.splice(0);
  }
  parser.end();
}

function endOfRow(text: string, from: number): number {
  const at = text.indexOf(ROW_END, from);
  return at < 0 ? text.length : at + ROW_END.length;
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

  addRow(reference: string, cells: PlainCell[]): void {
    this.openRow(reference);
    for (const { 1: column, 2: style, 3: type, 4: formula, 5: value, 6: inlineText } of cells) {
      this.openCell(column);
      this.hasFormula = formula !== undefined;
      this.stored = inlineText === undefined ? value : unescaped(inlineText);
      this.closeCell(type, style);
    }
    this.close('row', '');
  }

  open(element: string, attributes: Attributes): void {
    if (element === 'c') this.openCell((this.cell = attributes)['r']);
    else if (element === 'f') this.hasFormula = true;
    else if (element === 'row') this.openRow(attributes['r']);
    else if (element === 'dimension') this.row.sheetWidth = columnIndex(attributes['ref']?.split(':')[1] ?? '') + 1;
    else this.runs.open(element);
  }

  close(element: string, text: string): void {
    if (element === 'row' && this.row.cells.length > 0) this.rows.push(this.row);
    else if (!this.cell) return;
    else if (element === 'v') this.stored = text;
    else if (element === 'c') this.closeCell(this.cell['t'], this.cell['s']);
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

  private openCell(reference: string | undefined): void {
    const column = reference === undefined ? this.column + 1 : columnIndex(reference);
    if (column <= this.column || column >= MOST_COLUMNS) this.fail('is followed by a cell that is out of place');
    this.column = column;
    this.stored = undefined;
    this.hasFormula = false;
  }

  private closeCell(type = 'n', style = '0'): void {
    const text = this.textOf(type, Number(style));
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
