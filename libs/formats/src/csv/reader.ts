import { KiB, MessageError, setField, type Fields, type Value } from '#core';
import { overLimit, quoted } from '../faults';
import type { ItemSink } from '../format';
import type { TextReadSettings } from '../settings';
import { readingEncoding } from '../text/encoding';
import type { LineSink } from '../text/line-splitter';
import { NO_BYTES } from '../text/text-stream';
import { DELIMITERS, findLayout, numberedColumn, type ShapeSettings, type TableShape } from './layout';
import { extendRow, isBlank, rowFault, STRAY_QUOTE, type Row } from './row';
import type { Line } from './sample';
import { totalLabel, type TotalLabel } from './total-labels';
import { Totals } from './totals';

export interface CsvReadSettings extends ShapeSettings, TextReadSettings {
  skip: number;
  trim: boolean;
  keepTotals: boolean;
}

/** A line as the splitter gave it. One that could not be decoded has `bad`, and no text. */
interface HeldLine extends Line {
  bad?: { error: string; content: Buffer };
}

const SAMPLE_LINES = 50;
const SAMPLE_CHARACTERS = 256 * KiB;
/** A quote that is still open after this many lines is taken for a stray one. */
const MAX_ROW_LINES = 100_000;

/** Turns the lines of one message into items. */
export class CsvRows implements LineSink {
  private sample: HeldLine[] = [];
  private sampleCharacters = 0;
  private declaredDelimiter: string | undefined;
  private table: Table | undefined;

  constructor(
    private readonly settings: CsvReadSettings,
    private readonly sink: ItemSink,
  ) {}

  line(text: string, number: number, ending: string): void {
    this.take({ text, number, ending });
  }

  badLine(error: string, content: Buffer, number: number): void {
    this.take({ text: '', number, ending: '\n', bad: { error, content } });
  }

  end(): void {
    if (!this.table) this.startTable();
    this.table?.end();
  }

  private take(line: HeldLine): void {
    if (this.table) return this.table.take(line);
    if (line.number <= this.settings.skip) return;
    if (this.sample.length === 0 && !line.bad) {
      const [, declared] = /^"?sep=(.)"?[,;\s]*$/i.exec(line.text) ?? [];
      this.declaredDelimiter ??= declared;
      if (declared || isBlank(line.text)) return;
    }
    this.sampleCharacters += line.text.length + (line.bad?.content.length ?? 0);
    if (this.sample.push(line) >= SAMPLE_LINES || this.sampleCharacters > SAMPLE_CHARACTERS) this.startTable();
  }

  private startTable(): void {
    const { sample, settings } = this;
    this.sample = [];
    this.sampleCharacters = 0;
    const layout = findLayout(sample, { ...settings, delimiter: settings.delimiter ?? this.declaredDelimiter });
    // A line that cannot be read and comes before the header may be the real header.
    const unread = sample.find(({ bad, number }) => bad && number <= (layout?.headerEnd ?? Infinity))?.bad;
    if (unread) throw new MessageError(unread.error);
    if (!layout) return;
    this.table = new Table(layout, settings, this.sink);
    for (const line of sample) if (line.number > layout.headerEnd) this.table.take(line);
  }
}

/** The rows below the header. */
class Table {
  private row: Row = { cells: [] };
  /** The lines of a row whose quoted cell is still open. */
  private held: HeldLine[] = [];
  private heldBytes = 0;
  /** How many cells a row needs: trailing columns with no heading may be left out. */
  private readonly width: number;
  private readonly headerLine: string;
  /** JavaScript moves keys such as "2026" to the front, so the columns' order is then kept beside the value. */
  private readonly meta: Value | undefined;
  private readonly totals: Totals | undefined;
  /** A row that is labelled as a total. What it is depends on whether data follows it. */
  private labelled: { cells: string[]; lines: HeldLine[]; label: TotalLabel } | undefined;

  constructor(
    private readonly layout: TableShape,
    private readonly settings: CsvReadSettings,
    private readonly sink: ItemSink,
  ) {
    const { names, headerText } = layout;
    this.width = names.findLastIndex(Boolean) + 1;
    this.totals = settings.keepTotals ? undefined : new Totals(this.width);
    this.headerLine = headerText.replace(/[\r\n]+$/, '');
    this.meta = names.some((name) => /^\d+$/.test(name)) ? { columns: names } : undefined;
  }

  take(line: HeldLine): void {
    const { row, held } = this;
    // A line that could not be decoded still shows where its quotes are.
    const sound = extendRow(row, line.bad ? line.bad.content.toString('latin1') : line.text, this.layout);
    if (sound && row.open === undefined && held.length === 0 && !line.bad) {
      this.row = { cells: [] };
      return this.emit(row.cells, [line]);
    }
    held.push(line);
    this.heldBytes += Buffer.byteLength(line.text) + (line.bad?.content.length ?? 0) + line.ending.length;
    const { maxItemBytes } = this.settings;
    if (!sound) this.abandon(rowFault(row));
    else if (this.heldBytes > maxItemBytes)
      this.abandon(`has a stray quote, or starts a row that ${overLimit(maxItemBytes)}`);
    else if (held.length > MAX_ROW_LINES) this.abandon(STRAY_QUOTE);
    else if (row.open !== undefined) row.open += line.ending;
    else {
      const bad = held.find((each) => each.bad)?.bad;
      if (bad) this.fail(bad.error, this.release());
      else this.emit(row.cells, this.release());
    }
  }

  end(): void {
    while (this.held.length > 0) this.abandon(STRAY_QUOTE);
    this.judgeLabelled(true);
  }

  private release(): HeldLine[] {
    const { held } = this;
    this.row = { cells: [] };
    this.held = [];
    this.heldBytes = 0;
    return held;
  }

  /** The line with the stray quote fails alone, and those that it swallowed are read again. */
  private abandon(cause: string): void {
    const [first, ...rest] = this.release() as [HeldLine, ...HeldLine[]];
    this.fail(first.bad?.error ?? `line ${first.number} ${cause}`, [first]);
    for (const line of rest) {
      // Only the last may start another long row, so that no line is read more than twice.
      if (this.held.length > 0) this.abandon(STRAY_QUOTE);
      this.take(line);
    }
  }

  private emit(cells: string[], lines: HeldLine[]): void {
    const { text } = lines[0] as HeldLine;
    if (cells.every(isBlank) && !(this.width === 1 && text === '""')) return this.judgeLabelled(true);
    // Files that were joined repeat their header.
    if (this.width > 1 && (text.charCodeAt(0) === 0xfeff ? text.slice(1) : text) === this.headerLine) {
      this.judgeLabelled(true);
      return this.totals?.startGroup();
    }
    const label = this.totals && totalLabel(cells, text);
    if (this.labelled) this.judgeLabelled(label?.plain === true || cells.length < this.width);
    if (label && !this.isTooWide(cells)) this.labelled = { cells, lines, label };
    else this.emitData(cells, lines);
  }

  private isTooWide(cells: string[]): boolean {
    const { length } = this.layout.names;
    return cells.length > length && !cells.slice(length).every(isBlank);
  }

  private judgeLabelled(isLast: boolean): void {
    if (!this.labelled || !this.totals) return;
    const { cells, lines, label } = this.labelled;
    this.labelled = undefined;
    const verdict = this.totals.judge(cells, label, isLast);
    const row = `line ${(lines[0] as HeldLine).number}: the row ${quoted(label.text)}`;
    if (verdict === 'data') return this.emitData(cells, lines);
    this.totals.startGroup();
    if (verdict === 'total') return this.sink.drop?.(`${row} holds the sums of the rows above it, and is left out`);
    const doubt =
      verdict === 'unclear'
        ? 'may be a total of the rows above it, or data'
        : 'looks like a total, but does not hold the sums of the rows above it, so check that none is missing';
    this.keepAsFault(`${row} ${doubt}; discard it, or retry it if it is data, or set "keepTotals"`, lines);
  }

  private emitData(cells: string[], lines: HeldLine[]): void {
    const { names, delimiter } = this.layout;
    const { number } = lines[0] as HeldLine;
    if (cells.length < this.width || this.isTooWide(cells)) {
      const hint = cells.length > names.length ? `; a cell that holds ${JSON.stringify(delimiter)} needs quotes` : '';
      const counted = `${cells.length} ${cells.length === 1 ? 'cell' : 'cells'}`;
      return this.fail(`line ${number} has ${counted}, but the table has ${this.width}${hint}`, lines);
    }
    const value: Fields = {};
    const { trim } = this.settings;
    for (let index = 0; index < names.length; index++) {
      const name = names[index];
      const cell = cells[index] ?? '';
      if (name || cell) setField(value, name || numberedColumn(index), trim ? cell.trim() : cell);
    }
    this.totals?.add(cells);
    this.sink.item({ value, meta: this.meta, line: number });
  }

  private fail(error: string, lines: HeldLine[]): void {
    this.judgeLabelled(true);
    this.totals?.missRow();
    this.keepAsFault(error, lines);
  }

  private keepAsFault(error: string, lines: HeldLine[]): void {
    if (lines.some(({ bad }) => bad?.content.length === 0)) return this.sink.fault(error, NO_BYTES);
    const { encode } = readingEncoding(this.settings.encoding);
    const { delimiter, headerText } = this.layout;
    const evident = this.settings.delimiter !== undefined || (headerText !== '' && DELIMITERS.includes(delimiter));
    const head = encode('\n'.repeat(this.settings.skip) + (evident ? '' : `sep=${delimiter}\n`) + headerText);
    const body = lines.flatMap(({ text, ending, bad }) => [bad?.content ?? encode(text), encode(ending)]);
    this.sink.fault(error, Buffer.concat([head, ...body]));
  }
}
