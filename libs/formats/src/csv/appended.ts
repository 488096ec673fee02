// A program that appends to a table by its name, after the file has been taken, starts a new file without a header.

import { isFields, KiB, MessageError, stringifyJson, whole, type Fields } from '#core';
import type { Content } from '../detection/sample';
import type { OpenReader } from '../format';
import { openReader, type ReadSettings } from '../registry';
import { encodingNamed } from '../text/encoding';
import { hasRowKinds } from './row-kinds';

const END_BYTES = 64 * KiB;
const MOST_LINES = 60;
const NUMBER = /^[-+]?\d[\d .,:/-]*$/;

const hasNumber = (row: Fields) => Object.values(row).some((cell) => NUMBER.test((cell as string).trim()));

/** Tells rows that continue an earlier CSV file from a table of their own. */
export class AppendedRows {
  private readonly reader: OpenReader;
  private readonly newline: Buffer;

  private constructor(private readonly settings: ReadSettings & { encoding: string }) {
    this.reader = openReader({ ...settings, skipLast: 0 });
    this.newline = encodingNamed(settings.encoding).encode('\n');
  }

  /** Gives nothing where rows can be read without the start of their file. */
  static of(settings: ReadSettings): AppendedRows | undefined {
    const isTable = settings.format === 'csv' && !hasRowKinds(settings);
    const needsStart = isTable && (settings.header || settings.skip || settings.skipLast);
    return needsStart ? new AppendedRows(settings as ReadSettings & { encoding: string }) : undefined;
  }

  /**
   * Whether `later` goes on from the file that has this lead. It is only `likely` for rows of the right width in which no
   * number tells data from the header of another table.
   */
  async follow(lead: Buffer, later: Content): Promise<'certain' | 'likely' | undefined> {
    const start = await whole(later.read(0, Math.min(later.sizeBytes, END_BYTES)));
    const head = start.subarray(0, this.lineEnds(start).at(-1));
    const [before, joined] = [this.rows(lead), this.rows(Buffer.concat([lead, head]))];
    const isNew = (row: Fields | undefined, at: number) =>
      at >= before.length || stringifyJson(row ?? null) !== stringifyJson(before[at] ?? null);
    const row = joined.find(isNew);
    if (!row || this.names(head, Object.keys(row))) return undefined;
    if (hasNumber(row)) return 'certain';
    return before[0] && hasNumber(before[0]) ? undefined : 'likely';
  }

  /** Whether a line of the text has at least half of these column names. */
  private names(text: Buffer, columns: string[]): boolean {
    const wanted = new Set(columns.map((name) => name.trim().toLowerCase()));
    const lines = (encodingNamed(this.settings.encoding).decode(text) ?? '').toLowerCase().split('\n');
    const marks = [',', ';', '|', '\t', '"', '\ufeff', this.settings.delimiter as string | undefined];
    return lines.some((line) => {
      const cells = marks.reduce<string[]>(
        (parts, mark) => (mark ? parts.flatMap((part) => part.split(mark)) : parts),
        [line],
      );
      return cells.filter((cell) => wanted.has(cell.trim())).length >= wanted.size / 2;
    });
  }

  /** A file's header and first row, and its last line if that has no end. Rows that follow it can be read after this. */
  async leadOf(earlier: Content): Promise<Buffer> {
    const size = Math.min(earlier.sizeBytes, END_BYTES);
    const head = await whole(earlier.read(0, size));
    const tail = size < earlier.sizeBytes ? await whole(earlier.read(earlier.sizeBytes - size, size)) : head;
    const ends = this.lineEnds(head);
    const firstRow = (end = 0) => stringifyJson(this.rows(head.subarray(0, end))[0] ?? null);
    const wanted = firstRow(ends.at(-1));
    const end = (wanted !== 'null' && ends.find((each) => firstRow(each) === wanted)) || ends.at(-1) || 0;
    const lastEnd = tail.lastIndexOf(this.newline);
    return Buffer.concat([head.subarray(0, end), tail.subarray(lastEnd < 0 ? 0 : lastEnd + this.newline.length)]);
  }

  /** The offsets after the first line ends. */
  private lineEnds(bytes: Buffer): number[] {
    const ends: number[] = [];
    const most = MOST_LINES + (this.settings.skip as number);
    for (let at = 0; ends.length < most && (at = bytes.indexOf(this.newline, at)) >= 0;) {
      ends.push((at += this.newline.length));
    }
    return ends;
  }

  /** A row that cannot be read is `undefined`. */
  private rows(bytes: Buffer): (Fields | undefined)[] {
    const rows: (Fields | undefined)[] = [];
    const reader = this.reader({
      item: ({ value }) => rows.push(isFields(value) ? value : undefined),
      fault: () => rows.push(undefined),
    });
    try {
      reader.push(bytes);
      reader.end();
    } catch (error) {
      if (!(error instanceof MessageError)) throw error;
    }
    return rows;
  }
}
