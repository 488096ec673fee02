import { formatSize, MessageError, MiB } from '#core';
import type { ItemSink, Reader } from '../format';
import { lineSplitter } from '../text/line-splitter';
import { Archive, Expansion } from './archive';
import { chooseSheet } from './sheet-choice';
import { rowsOf } from './sheet-rows';
import { ROW_MARK, SheetLines, SheetTable } from './table';
import { openWorkbook } from './workbook';
import type { XlsxSettings } from './xlsx';

/** A zip archive has its directory at its end, so the whole file is held. */
const MOST_FILE_BYTES = 256 * MiB;
const HEAD_BYTES = 512;
const ROW_HEAD = new RegExp(`^\ufeff?${ROW_MARK}(.*)(?:\r\n?|\n)`);

/** Reads a workbook in steps, and the text of a row's dead letter at its end. */
export class WorkbookReader implements Reader {
  private readonly chunks: Buffer[] = [];
  private sizeBytes = 0;

  constructor(
    private readonly settings: XlsxSettings,
    private readonly sink: ItemSink,
  ) {}

  push(chunk: Buffer): void {
    if ((this.sizeBytes += chunk.length) > MOST_FILE_BYTES) {
      throw new MessageError(
        `it is larger than the limit of ${formatSize(MOST_FILE_BYTES)} for a workbook; split it, or save the sheet as CSV`,
      );
    }
    this.chunks.push(chunk);
  }

  async *steps(): AsyncIterable<() => void> {
    if (!this.head().startsWith('PK')) return;
    const { settings, sink } = this;
    // The XML and the text of the rows each have to keep within the limit.
    const expansion = () => new Expansion(this.sizeBytes, settings.maxExpandedBytes);
    const book = await openWorkbook(await Archive.open(Buffer.concat(this.chunks.splice(0)), expansion()));
    const { sheet, leftOut } = await chooseSheet(book, settings.sheet);
    if (!sheet) return;
    const table = new SheetTable(settings, new SheetLines(settings, sheet.name, sink), expansion());
    for await (const rows of rowsOf(book, sheet)) yield () => rows.forEach((row) => table.add(row));
    yield () => {
      table.end();
      for (const note of leftOut) sink.drop?.(note);
    };
  }

  end(): void {
    if (this.sizeBytes === 0) throw new MessageError('it is empty, and no Excel workbook; send it again');
    if (this.chunks.length === 0) return;
    const [mark, sheetName = ''] = ROW_HEAD.exec(this.head()) ?? [];
    if (!mark) throw new MessageError('it is no Excel workbook (xlsx); if it is a table of text, set "format" to csv');
    const { settings, sink } = this;
    const split = lineSplitter({ encoding: 'utf-8', maxItemBytes: settings.maxItemBytes });
    const reader = split(new SheetLines(settings, sheetName, sink));
    reader.push(Buffer.concat(this.chunks).subarray(Buffer.byteLength(mark)));
    reader.end();
  }

  private head(): string {
    return Buffer.concat(this.chunks, Math.min(this.sizeBytes, HEAD_BYTES)).toString();
  }
}
