import { overLimit } from '../faults';
import { extendRow, rowFault, STRAY_QUOTE, type Dialect, type Row } from './row';
import type { Line } from './sample';

/** A line as the splitter gave it. One that could not be decoded has `bad`, and no text. */
export interface HeldLine extends Line {
  bad?: { error: string; content: Buffer };
}

/** Takes rows in order, empty ones too, each with the lines that it was made of. */
export interface RowSink {
  row(cells: string[], lines: HeldLine[]): void;
  badRow(error: string, lines: HeldLine[]): void;
  /** No item reaches past this point. More rows follow where files were joined. */
  end(): void;
}

/** A quote that is still open after this many lines is taken for a stray one. */
const MAX_ROW_LINES = 100_000;

export function lineOf(lines: HeldLine[]): number {
  return (lines[0] as HeldLine).number;
}

/** Joins lines into rows, and cuts those into cells. */
export class RowCutter {
  private row: Row = { cells: [] };
  /** The lines of a row whose quoted cell is still open. */
  private held: HeldLine[] = [];
  private heldBytes = 0;

  constructor(
    private readonly dialect: Dialect,
    private readonly maxItemBytes: number,
    private readonly sink: RowSink,
  ) {}

  take(line: HeldLine): void {
    const { row, held, maxItemBytes } = this;
    // A line that could not be decoded still shows where its quotes are.
    const sound = extendRow(row, line.bad ? line.bad.content.toString('latin1') : line.text, this.dialect);
    if (sound && row.open === undefined && held.length === 0 && !line.bad) {
      this.row = { cells: [] };
      return this.sink.row(row.cells, [line]);
    }
    held.push(line);
    this.heldBytes += Buffer.byteLength(line.text) + (line.bad?.content.length ?? 0) + line.ending.length;
    if (!sound) this.abandon(rowFault(row));
    else if (this.heldBytes > maxItemBytes)
      this.abandon(`has a stray quote, or starts a row that ${overLimit(maxItemBytes)}`);
    else if (held.length > MAX_ROW_LINES) this.abandon(STRAY_QUOTE);
    else if (row.open !== undefined) row.open += line.ending;
    else {
      const bad = held.find((each) => each.bad)?.bad;
      if (bad) this.sink.badRow(bad.error, this.release());
      else this.sink.row(row.cells, this.release());
    }
  }

  end(): void {
    while (this.held.length > 0) this.abandon(this.row.isBare ? 'ends with the escape character' : STRAY_QUOTE);
    this.sink.end();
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
    const { escape, quote } = this.dialect;
    const mayBeEscaped = cause === STRAY_QUOTE && !escape && first.text.includes(`\\${quote}`);
    const hint = mayBeEscaped ? '. If a backslash stands before it instead, set "escape"' : '';
    this.sink.badRow(first.bad?.error ?? `line ${first.number} ${cause}${hint}`, [first]);
    for (const line of rest) {
      // Only the last may start another long row, so that no line is read more than twice.
      if (this.held.length > 0) this.abandon(STRAY_QUOTE);
      this.take(line);
    }
  }
}
