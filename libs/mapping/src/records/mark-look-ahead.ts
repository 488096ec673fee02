import type { ReadConfig } from '#config';
import { MiB, stringifyJson, type Fields, type Item, type Value } from '#core';
import type { ItemSink, OpenReader } from '#formats';
import { shown } from '../key-text';
import { compileMarkSearch } from '../types/convert';
import { isSettled, type Evidence } from '../types/number';

/** How far a file is read past a number such as `1.234`, for one that shows the decimal mark. */
const MOST_HELD = 10_000;
const MOST_HELD_CHARACTERS = 4 * MiB;

type Search = ReturnType<typeof compileMarkSearch>;

/** Sets `Item.decimalComma`, where `read.types` has a decimal that does not name its mark. */
export function withMarkLookAhead({ types = {}, format }: ReadConfig, open: OpenReader): OpenReader {
  if (!Object.values(types).some((type) => type.type === 'decimal' && !isSettled(type))) return open;
  const searchAll = compileMarkSearch(types);
  // A workbook's real numbers come with a point, which says nothing of the cells that are text.
  const search: Search =
    format === 'xlsx'
      ? (value, notice) => searchAll(value, (evidence, text) => evidence !== 'decimal point' && notice(evidence, text))
      : searchAll;
  return (sink) => {
    const ahead = new MarkLookAhead(search, sink);
    const reader = open(ahead);
    return {
      push(chunk) {
        try {
          reader.push(chunk);
        } catch (error) {
          ahead.release();
          throw error;
        }
      },
      steps: reader.steps?.bind(reader),
      end() {
        try {
          reader.end();
        } finally {
          ahead.release();
        }
      },
    };
  };
}

/** Holds back one file's records from its first doubtful number, until another shows the decimal mark. */
class MarkLookAhead implements ItemSink {
  private held: (() => void)[] | undefined;
  private heldCharacters = 0;
  private isSearching = true;
  private comma: string | undefined;
  private header: Value | undefined;

  constructor(
    private readonly search: Search,
    private readonly sink: ItemSink,
  ) {}

  item(item: Item): void {
    if (this.isSearching) {
      if (item.header !== this.header) this.look({ $header: item.header ?? null });
      this.header = item.header;
      this.look(item.value);
      if (this.held) this.heldCharacters += (item.json ?? stringifyJson(item.value)).length;
    }
    this.pass(() => {
      if (this.comma !== undefined) item.decimalComma = this.comma;
      this.sink.item(item);
    });
  }

  fault(error: string, content: Buffer, header?: Value): void {
    if (this.held) this.heldCharacters += content.length;
    this.pass(() => this.sink.fault(error, content, header));
  }

  drop(note: string): void {
    this.pass(() => this.sink.drop?.(note));
  }

  frame(kind: 'header' | 'trailer', value: Fields, line: number): void {
    if (this.isSearching) this.look({ [`$${kind}`]: value });
    this.pass(() => this.sink.frame?.(kind, value, line));
  }

  /** Ends the search. */
  release(): void {
    const { held = [] } = this;
    this.held = undefined;
    this.isSearching = false;
    for (const call of held) call();
  }

  private look(value: Value): void {
    this.search(value, this.notice);
  }

  private readonly notice = (evidence: Evidence, text: string): void => {
    if (evidence === 'point before three digits') this.held ??= [];
    else this.isSearching = false;
    if (evidence === 'decimal comma') this.comma ??= shown(text);
  };

  private pass(call: () => void): void {
    if (!this.held) return call();
    const count = this.held.push(call);
    if (!this.isSearching || count > MOST_HELD || this.heldCharacters > MOST_HELD_CHARACTERS) this.release();
  }
}
