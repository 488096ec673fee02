import { setField, type Fields, type Value } from '#core';
import { quoted } from '../faults';
import type { ItemSink } from '../format';
import { numberedColumn, type TableShape } from './layout';
import { isBlank, isTooWide, widthFault } from './row';
import { lineOf, type HeldLine, type RowSink } from './row-cutter';
import type { RowFaults } from './row-faults';
import { totalLabel, type TotalLabel } from './total-labels';
import { Totals } from './totals';

/** The rows below the header. */
export class Table implements RowSink {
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
    private readonly settings: { trim: boolean; keepTotals: boolean },
    private readonly sink: ItemSink,
    private readonly faults: RowFaults,
  ) {
    const { names, headerText } = layout;
    this.width = names.findLastIndex(Boolean) + 1;
    this.totals = settings.keepTotals ? undefined : new Totals(this.width);
    this.headerLine = headerText.replace(/[\r\n]+$/, '');
    this.meta = names.some((name) => /^\d+$/.test(name)) ? { columns: names } : undefined;
  }

  end(): void {
    this.judgeLabelled(true);
  }

  row(cells: string[], lines: HeldLine[]): void {
    const { text } = lines[0] as HeldLine;
    if (cells.every(isBlank) && !(this.width === 1 && text === '""')) return this.judgeLabelled(true);
    // Files that were joined repeat their header.
    if (this.width > 1 && (text.charCodeAt(0) === 0xfeff ? text.slice(1) : text) === this.headerLine) {
      this.judgeLabelled(true);
      return this.totals?.startGroup();
    }
    const label = this.totals && totalLabel(cells, text);
    if (this.labelled) this.judgeLabelled(label?.plain === true || cells.length < this.width);
    if (label && !isTooWide(cells, this.layout.names.length)) this.labelled = { cells, lines, label };
    else this.emitData(cells, lines);
  }

  badRow(error: string, lines: HeldLine[]): void {
    this.judgeLabelled(true);
    this.totals?.missRow();
    this.faults.report(error, lines);
  }

  private judgeLabelled(isLast: boolean): void {
    if (!this.labelled || !this.totals) return;
    const { cells, lines, label } = this.labelled;
    this.labelled = undefined;
    const verdict = this.totals.judge(cells, label, isLast);
    const row = `line ${lineOf(lines)}: the row ${quoted(label.text)}`;
    if (verdict === 'data') return this.emitData(cells, lines);
    this.totals.startGroup();
    if (verdict === 'total') return this.sink.drop?.(`${row} holds the sums of the rows above it, and is left out`);
    const doubt =
      verdict === 'unclear'
        ? 'may be a total of the rows above it, or data'
        : 'looks like a total, but does not hold the sums of the rows above it, so check that none is missing';
    this.faults.report(`${row} ${doubt}; discard it, or retry it if it is data, or set "keepTotals"`, lines);
  }

  private emitData(cells: string[], lines: HeldLine[]): void {
    const { names, delimiter } = this.layout;
    const number = lineOf(lines);
    if (cells.length < this.width || isTooWide(cells, names.length))
      return this.badRow(`line ${number} ${widthFault(cells, 'the table', this.width, delimiter)}`, lines);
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
}
