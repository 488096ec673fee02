import { ItemError, setField, type Fields, type Value } from '#core';
import { overLimit, quoted } from '../faults';
import type { ItemSink } from '../format';
import type { CsvReadSettings } from './reader';
import { isBlank, type Dialect } from './row';
import { lineOf, type HeldLine, type RowSink } from './row-cutter';
import type { RowFaults } from './row-faults';
import { fieldsOf, markOf, type RecordKind } from './row-kinds';

/** What a shorter line counts as toward the limit, since it costs memory however short it is. */
const LEAST_LINE_BYTES = 64;

/** An item whose rows are being gathered. */
interface OpenItem {
  value: Fields;
  line: number;
  lines: HeldLine[];
  sizeBytes: number;
  error?: string;
}

/** Makes items of the rows that `records` describes. With `each`, a bad row fails the whole item that it stands in. */
export class Records implements RowSink {
  private readonly kinds: RecordKind[];
  /** The names under `each`. */
  private readonly lists: string[];
  private open: OpenItem | undefined;

  constructor(
    private readonly dialect: Dialect,
    private readonly settings: CsvReadSettings,
    private readonly sink: ItemSink,
    private readonly faults: RowFaults,
  ) {
    this.kinds = settings.records ?? [];
    this.lists = this.kinds.flatMap(({ each }) => each ?? []);
  }

  row(cells: string[], lines: HeldLine[]): void {
    if (cells.every(isBlank)) return;
    const line = lineOf(lines);
    const mark = markOf(cells);
    const kind = this.kinds.find(({ equals = mark }) => equals === mark);
    if (!kind)
      return this.badRow(`line ${line} starts with ${quoted(mark)}, which no "equals" of the layout has`, lines);
    const { each } = kind;
    if (each === undefined) this.end();
    let value: Fields;
    try {
      value = fieldsOf(cells, kind, this.dialect.delimiter, this.settings.trim);
    } catch (error) {
      if (!(error instanceof ItemError)) throw error;
      return this.badRow(`line ${line} ${error.message}`, lines);
    }
    if (this.lists.length === 0) return this.sink.item({ value, line });
    if (each === undefined) {
      for (const name of this.lists) setField(value, name, []);
      this.open = { value, line, lines: [], sizeBytes: 0 };
    } else if (!this.open) {
      return this.badRow(`line ${line} is one of "${each}", and no item starts before it`, lines);
    } else if (this.open.error === undefined) {
      (this.open.value[each] as Value[]).push(value);
    }
    this.keep(this.open, lines);
  }

  badRow(error: string, lines: HeldLine[]): void {
    this.open ??= { value: {}, line: lineOf(lines), lines: [], sizeBytes: 0 };
    this.open.error ??= error;
    this.keep(this.open, lines);
    if (this.lists.length === 0) this.end();
  }

  end(): void {
    if (!this.open) return;
    const { value, line, lines, error } = this.open;
    this.open = undefined;
    if (error === undefined) this.sink.item({ value, line });
    else this.faults.report(error, lines);
  }

  private keep(open: OpenItem, lines: HeldLine[]): void {
    const { maxItemBytes } = this.settings;
    for (const line of lines) {
      open.sizeBytes += Math.max(line.bad?.content.length ?? Buffer.byteLength(line.text), LEAST_LINE_BYTES);
      open.lines.push(line);
    }
    if (open.sizeBytes <= maxItemBytes) return;
    open.error ??= `the item at line ${open.line} ${overLimit(maxItemBytes)}`;
    open.lines = [];
  }
}
