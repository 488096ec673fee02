import { KiB, MessageError, setField, type Fields, type Value } from '#core';
import { DELIMITERS, findLayout, numberedColumn, type Layout, type LayoutSettings, type Line } from './layout';
import { extendRow, isBlank, rowFault, STRAY_QUOTE, type Row } from './row';
import { readingEncoding } from '../encoding';
import { overLimit } from '../faults';
import type { ItemSink } from '../format';
import { type LineSink } from '../line-splitter';
import type { TextReadSettings } from '../settings';
import { NO_BYTES } from '../text-stream';

export interface CsvReadSettings extends LayoutSettings, TextReadSettings {
  skip: number;
  trim: boolean;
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

  constructor(
    private readonly layout: Layout,
    private readonly settings: CsvReadSettings,
    private readonly sink: ItemSink,
  ) {
    const { names, headerText } = layout;
    this.width = names.findLastIndex(Boolean) + 1;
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
    const { names, delimiter } = this.layout;
    const { text, number } = lines[0] as HeldLine;
    if (cells.every(isBlank) && !(this.width === 1 && text === '""')) return;
    // Files that were joined repeat their header.
    if (this.width > 1 && (text.charCodeAt(0) === 0xfeff ? text.slice(1) : text) === this.headerLine) return;
    if (cells.length < this.width || (cells.length > names.length && !cells.slice(names.length).every(isBlank))) {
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
    this.sink.item({ value, meta: this.meta, line: number });
  }

  private fail(error: string, lines: HeldLine[]): void {
    if (lines.some(({ bad }) => bad?.content.length === 0)) return this.sink.fault(error, NO_BYTES);
    const { encode } = readingEncoding(this.settings.encoding);
    const { delimiter, headerText } = this.layout;
    const evident = this.settings.delimiter !== undefined || (headerText !== '' && DELIMITERS.includes(delimiter));
    const head = encode('\n'.repeat(this.settings.skip) + (evident ? '' : `sep=${delimiter}\n`) + headerText);
    const body = lines.flatMap(({ text, ending, bad }) => [bad?.content ?? encode(text), encode(ending)]);
    this.sink.fault(error, Buffer.concat([head, ...body]));
  }
}
