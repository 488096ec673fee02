import { KiB, MessageError } from '#core';
import type { ItemSink } from '../format';
import type { TextReadSettings } from '../settings';
import type { LineSink } from '../text/line-splitter';
import { FramedRows } from './framed-rows';
import { LastLines } from './last-lines';
import { findLayout, type ShapeSettings, type TableShape } from './layout';
import { rowsAmong } from './missing-footer';
import { Records } from './records';
import { isBlank } from './row';
import { RowCutter, type HeldLine, type RowSink } from './row-cutter';
import { RowFaults } from './row-faults';
import { findKindsLayout, hasRowKinds, headerKindOf, type RowKinds } from './row-kinds';
import { Table } from './table';

export interface CsvReadSettings extends Omit<ShapeSettings, 'header'>, RowKinds, TextReadSettings {
  skip: number;
  skipLast?: number;
  trim: boolean;
  keepTotals: boolean;
}

const SAMPLE_LINES = 50;
const SAMPLE_CHARACTERS = 256 * KiB;

/** Takes the lines of one message. */
export function csvLines(settings: CsvReadSettings, sink: ItemSink): LineSink {
  const rows = new CsvRows(settings, sink);
  return settings.skipLast ? new LastLines(settings.skipLast, settings.maxItemBytes, rows) : rows;
}

/** Finds the layout from the first lines, and then turns lines into items. */
export class CsvRows implements LineSink {
  private sample: HeldLine[] = [];
  private sampleCharacters = 0;
  private declaredDelimiter: string | undefined;
  private cutter: RowCutter | undefined;
  private table: { layout: TableShape; rows: RowSink } | undefined;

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

  end(skipped: HeldLine[] = [], above: HeldLine[] = []): void {
    if (!this.cutter) this.start();
    for (const line of rowsAmong(skipped, above, this.table?.layout, this.settings)) {
      const error = `line ${line.number} reads as a row where "skipLast" expects the footer, so the file may be cut short`;
      if (!this.table) throw new MessageError(error);
      this.table.rows.badRow(`${error}; retry it if it is a whole row, and ask the sender for any that follow`, [
        { ...line, ending: line.ending || '\n' },
      ]);
    }
    this.cutter?.end();
  }

  private take(line: HeldLine): void {
    if (this.cutter) return this.cutter.take(line);
    if (line.number <= this.settings.skip) return;
    if (this.sample.length === 0 && !line.bad) {
      const [, declared] = /^"?sep=(.)"?[,;\s]*$/i.exec(line.text) ?? [];
      this.declaredDelimiter ??= declared;
      if (declared || isBlank(line.text)) return;
    }
    this.sampleCharacters += line.text.length + (line.bad?.content.length ?? 0);
    if (this.sample.push(line) >= SAMPLE_LINES || this.sampleCharacters > SAMPLE_CHARACTERS) this.start();
  }

  private start(): void {
    const { sample } = this;
    this.sample = [];
    this.sampleCharacters = 0;
    const settings = { ...this.settings, delimiter: this.settings.delimiter ?? this.declaredDelimiter };
    const { layout, frameLines } = hasRowKinds(settings)
      ? findKindsLayout(sample, settings)
      : { layout: findLayout(sample, { ...settings, header: settings.header === true }), frameLines: undefined };
    // A line that cannot be read and comes before the header may be the real header.
    const unread = sample.find(({ bad, number }) => bad && number <= (layout?.headerEnd ?? Infinity))?.bad;
    if (unread) throw new MessageError(unread.error);
    if (!layout) return;
    this.cutter = this.cutterFor(layout);
    for (const line of sample)
      if (line.number > layout.headerEnd || frameLines?.has(line.number)) this.cutter.take(line);
  }

  private cutterFor(layout: TableShape): RowCutter {
    const { settings, sink } = this;
    const faults = new RowFaults(layout, settings, sink);
    const body = new (settings.records ? Records : Table)(layout, settings, sink, faults);
    const isFramed = settings.trailer ?? headerKindOf(settings);
    const rows = isFramed ? new FramedRows(layout, settings, sink, faults, body) : body;
    this.table = { layout, rows };
    return new RowCutter(layout, settings.maxItemBytes, rows);
  }
}
