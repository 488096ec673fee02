import { ItemError, MessageError, type Fields } from '#core';
import { quoted } from '../faults';
import type { ItemSink } from '../format';
import type { CsvReadSettings } from './reader';
import { isBlank, type Dialect } from './row';
import { lineOf, type HeldLine, type RowSink } from './row-cutter';
import type { RowFaults } from './row-faults';
import { fieldsOf, frameCells, headerKindOf, markOf } from './row-kinds';
import type { RowKindSettings } from './settings';

type Place = 'header' | 'body' | 'trailer';

/** Takes the header record and the trailer out of a message's rows, and passes the others to `body`. */
export class FramedRows implements RowSink {
  private readonly header: RowKindSettings | undefined;
  private latest: Place | undefined;
  private latestError: string | undefined;

  constructor(
    private readonly dialect: Dialect,
    private readonly settings: CsvReadSettings,
    private readonly sink: ItemSink,
    private readonly faults: RowFaults,
    private readonly body: RowSink,
  ) {
    this.header = headerKindOf(settings);
  }

  row(cells: string[], lines: HeldLine[]): void {
    const { header, latest } = this;
    const { trailer } = this.settings;
    if (cells.every(isBlank)) return latest === 'trailer' ? undefined : this.body.row(cells, lines);
    const mark = markOf(cells);
    this.latestError = undefined;
    if (header && (!latest || this.isOfKind(cells, header))) return this.frame('header', header, cells, lines);
    if (trailer && this.isOfKind(cells, trailer)) return this.frame('trailer', trailer, cells, lines);
    this.moveTo('body', lines, mark);
    this.body.row(cells, lines);
  }

  badRow(error: string, lines: HeldLine[]): void {
    if (this.header && !this.latest) throw new MessageError(`the header record cannot be read: ${error}`);
    this.moveTo('body', lines);
    this.latestError = error;
    this.body.badRow(error, lines);
  }

  end(): void {
    const { trailer } = this.settings;
    if (trailer && this.latest !== 'trailer') {
      if (this.latestError) throw new MessageError(`the last row should be the trailer, but ${this.latestError}`);
      const found = this.latest ? 'the last row is not the trailer' : 'it is empty and has no trailer';
      throw new MessageError(
        `${found}, whose first cell is ${quoted(trailer.equals ?? '')}, so the file may be cut short`,
      );
    }
    this.body.end();
  }

  private isOfKind(cells: string[], kind: RowKindSettings): boolean {
    return (
      frameCells(cells, kind) !== undefined && !this.settings.records?.some(({ equals }) => equals === markOf(cells))
    );
  }

  /** Files may have been joined, but only where each has its trailer and `equals` shows that the next one starts. */
  private moveTo(place: Place, lines: HeldLine[], mark?: string): void {
    const { header, latest } = this;
    const { trailer, records } = this.settings;
    this.latest = place;
    if (latest === 'trailer') {
      const startsItem = records?.some(({ equals, each }) => mark !== undefined && equals === mark && !each);
      if (header ? place === 'header' : startsItem) return;
      throw new MessageError(`line ${lineOf(lines)} follows the trailer, which must be last`);
    }
    if (place === 'header' && latest && trailer)
      throw new MessageError(`line ${lineOf(lines)} is a header, and the rows before it have no trailer`);
  }

  private frame(name: 'header' | 'trailer', kind: RowKindSettings, cells: string[], lines: HeldLine[]): void {
    this.moveTo(name, lines);
    this.body.end();
    let value: Fields;
    try {
      const own = kind.equals === undefined ? cells : frameCells(cells, kind);
      if (!own)
        throw new ItemError(`starts with ${quoted(markOf(cells))}, and "equals" is ${quoted(kind.equals ?? '')}`);
      value = fieldsOf(own, kind, this.dialect.delimiter, this.settings.trim);
    } catch (error) {
      if (!(error instanceof ItemError)) throw error;
      throw new MessageError(`line ${lineOf(lines)} is not the ${name}: it ${error.message}`);
    }
    if (name === 'header') this.faults.headerRecord = lines;
    this.sink.frame?.(name, value, lineOf(lines));
  }
}
