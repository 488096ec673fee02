import type { ReadConfig } from '#config';
import { isFields, MessageError, MiB, stringifyJson, type Fields, type Item, type Value } from '#core';
import { formatNamed, type Acknowledgement, type ItemSink, type OpenReader } from '#formats';
import { shown } from '../key-text';
import { compileMarkSearch } from '../types/convert';
import { isSettled, SET_DECIMAL, type Evidence } from '../types/number';
import { atLine } from './stage';

/** How far a file is read past a number such as `1.234`, for one that shows the decimal mark. */
const MOST_HELD = 10_000;
const MOST_HELD_CHARACTERS = 4 * MiB;

type Search = ReturnType<typeof compileMarkSearch>;

/** Sets `Item.decimalComma`, where `read.types` has a decimal that does not name its mark. */
export function withMarkLookAhead({ types = {}, format }: ReadConfig, open: OpenReader): OpenReader {
  if (!Object.values(types).some((type) => type.type === 'decimal' && !isSettled(type))) return open;
  const searchAll = compileMarkSearch(types);
  // A workbook's real numbers come with a point, which says nothing of the cells that are text.
  const search: Search = formatNamed(format).hasTypedCells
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

/** Much quicker than a search, which copies the value and parses its numbers. */
function mayHaveDecimalComma(value: Value | undefined): boolean {
  if (typeof value === 'string') return value.includes(',') && /,\d/.test(value);
  if (Array.isArray(value)) return value.some(mayHaveDecimalComma);
  if (isFields(value)) for (const name in value) if (mayHaveDecimalComma(value[name])) return true;
  return false;
}

/**
 * Holds back one file's records from its first doubtful number, until another shows the decimal mark. If none does in
 * time, they go on with a decimal point, and a decimal comma after that fails the message.
 */
class MarkLookAhead implements ItemSink {
  private held: (() => void)[] | undefined;
  private heldCharacters = 0;
  private isSearching = true;
  private comma: string | undefined;
  private header: Value | undefined;
  private firstDoubtful = '';
  private hasAssumedPoint = false;
  readonly answer: ItemSink['answer'];

  constructor(
    private readonly search: Search,
    private readonly sink: ItemSink,
  ) {
    this.answer = sink.answer && ((...found) => this.pass(() => sink.answer?.(...found)));
  }

  item(item: Item): void {
    if (this.isSearching) {
      if (item.header !== this.header) this.look({ $header: item.header ?? null });
      this.header = item.header;
      this.look(item.value);
      if (this.held) this.heldCharacters += (item.json ?? stringifyJson(item.value)).length;
    } else if (this.hasAssumedPoint) this.refuseComma(item.value, item.line);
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

  acknowledge(acknowledgements: Iterable<Acknowledgement>): void {
    this.sink.acknowledge?.(acknowledgements);
  }

  frame(kind: 'header' | 'trailer', value: Fields, line: number): void {
    if (this.isSearching) this.look({ [`$${kind}`]: value });
    else if (this.hasAssumedPoint) this.refuseComma({ [`$${kind}`]: value }, line);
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

  private refuseComma(value: Value, line: number | undefined): void {
    if (!mayHaveDecimalComma(value)) return;
    let comma: string | undefined;
    this.search(value, (evidence, text) => evidence === 'decimal comma' && (comma ??= shown(text)));
    if (comma === undefined) return;
    const earlier = `${shown(this.firstDoubtful)} and its like, far above it, were read with a decimal point`;
    const advice = `Set ${SET_DECIMAL} before you retry, and check any items that have gone on`;
    throw new MessageError(
      atLine(line, `${comma} has a decimal comma, but ${earlier} and may mean thousands. ${advice}`),
    );
  }

  private readonly notice = (evidence: Evidence, text: string): void => {
    if (evidence === 'point before three digits') {
      this.held ??= [];
      this.firstDoubtful ||= text;
    } else this.isSearching = false;
    if (evidence === 'decimal comma') this.comma ??= shown(text);
  };

  private pass(call: () => void): void {
    if (!this.held) return call();
    const count = this.held.push(call);
    if (this.isSearching && count <= MOST_HELD && this.heldCharacters <= MOST_HELD_CHARACTERS) return;
    this.hasAssumedPoint = this.isSearching;
    this.release();
  }
}
