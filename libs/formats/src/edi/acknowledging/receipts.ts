// What an acknowledgement has to say of an interchange. Headers are in raw text, so that they go back byte for byte.
import { ItemError, MessageError, type Fields } from '#core';
import { BEYOND_ASCII, type ByteText } from '../byte-text';
import type { Level, Opening, ReadDialect } from '../dialect';
import { isSame, type Envelopes, type SegmentSink } from '../envelopes';
import { elementOf } from '../segment';
import { segmentParser } from '../segment-parser';

/** A trailer's wrong count or reference, a missing trailer, or a segment that is bad or out of place. */
export type Flaw = 'count' | 'reference' | 'unclosed' | 'segment';

/** Of an item, a group or an interchange. */
export interface Receipt {
  header: Fields;
  flaws?: Flaw[];
  /** For an item: it is not kept, whatever becomes of its message. */
  isRejected?: true;
}

export interface GroupReceipt extends Receipt {
  items: Receipt[];
  /** The count in its trailer. */
  stated?: string;
}

/** Its `items` are those outside any group. */
export interface InterchangeReceipt extends GroupReceipt {
  opening: Opening;
  decodedHeader: Fields;
  groups: GroupReceipt[];
  /** It holds a segment that reports on an interchange of ours. */
  hasAnswer?: true;
}

export interface ReceiptOptions {
  acceptMiscounts: boolean;
  take(receipt: InterchangeReceipt): void;
  /** With this, a broken envelope is reported here instead of thrown, and the rest is still followed. */
  onBroken?(): void;
}

function addFlaw(receipt: Receipt | undefined, flaw: Flaw): void {
  if (receipt && !receipt.flaws?.includes(flaw)) (receipt.flaws ??= []).push(flaw);
}

/** Follows the segments of one message, in any order that they come, and gives a receipt for each interchange. */
export class Receipts implements SegmentSink {
  count = 0;
  isOpen = false;
  private readonly envelopeTags: Set<string>;
  private opening!: Opening;
  private interchange: InterchangeReceipt | undefined;
  private group: GroupReceipt | undefined;
  private item: Receipt | undefined;
  /** The number of the item's first segment. */
  private first = 0;

  /** Each segment goes to `envelopes` first, which alone decides what is kept. */
  constructor(
    private envelopes: Envelopes | undefined,
    private readonly dialect: ReadDialect,
    private readonly codec: ByteText,
    private readonly options: ReceiptOptions,
  ) {
    const levels = [dialect.interchange, dialect.group, dialect.item];
    this.envelopeTags = new Set(levels.flatMap(({ header, trailer }) => [header, trailer]));
  }

  begin(opening: Opening, raw: string): void {
    this.envelopes?.begin(opening, raw);
    this.isOpen = true;
    this.opening = opening;
    if (!opening.header) return;
    this.count++;
    const { header } = opening;
    this.interchange = { header, decodedHeader: header, opening, items: [], groups: [] };
  }

  segment(segment: Fields | ItemError, raw: string): void {
    this.count++;
    try {
      this.envelopes?.segment(segment, raw);
    } catch (error) {
      this.broke(error);
    }
    if (segment instanceof ItemError) addFlaw(this.item ?? this.group ?? this.interchange, 'segment');
    else if (this.envelopeTags.has(segment.tag as string)) this.envelopeSegment(segment, raw);
    else if (!this.item) this.looseSegment(segment.tag as string);
  }

  end(tail: string): void {
    this.envelopes?.end(tail);
  }

  /** Gives the receipt of an interchange whose trailer will not come. */
  abandon(): void {
    addFlaw(this.interchange, 'unclosed');
    this.closeInterchange();
  }

  private broke(error: unknown): void {
    if (!(error instanceof MessageError && this.options.onBroken)) throw error;
    this.envelopes = undefined;
    this.options.onBroken();
  }

  private looseSegment(tag: string): void {
    const { dialect, interchange, group } = this;
    if (interchange && !group && dialect.answers?.has(tag)) interchange.hasAnswer = true;
    else if (group || !dialect.controls.has(tag)) addFlaw(group ?? interchange, 'segment');
  }

  private envelopeSegment(segment: Fields, raw: string): void {
    const { dialect, interchange, group, item, opening } = this;
    const { tag } = segment;
    if (item && tag === dialect.item.trailer) return this.closeItem(item, segment, raw);
    addFlaw(item, 'unclosed');
    this.item = undefined;
    const header = this.undecoded(segment, raw);
    if (tag === dialect.item.header) {
      if (!group && dialect.needsGroup) addFlaw(interchange, 'segment');
      (group ?? interchange)?.items.push((this.item = { header }));
      this.first = this.count;
    } else if (tag === dialect.group.header) {
      addFlaw(group, 'unclosed');
      interchange?.groups.push((this.group = { header, items: [] }));
    } else if (tag === dialect.group.trailer && group) {
      group.stated = this.compare(dialect.group, group, header, group.items.length);
      this.group = undefined;
    } else if (tag === dialect.interchange.header) {
      this.abandon();
      this.interchange = { header, decodedHeader: segment, opening, items: [], groups: [] };
    } else if (tag === dialect.interchange.trailer) {
      const outside = dialect.needsGroup ? 0 : (interchange?.items.length ?? 0);
      if (interchange) this.compare(dialect.interchange, interchange, header, interchange.groups.length + outside);
      this.closeInterchange();
      this.isOpen = false;
    } else addFlaw(group ?? interchange, 'segment');
  }

  private closeItem(item: Receipt, trailer: Fields, raw: string): void {
    this.compare(this.dialect.item, item, this.undecoded(trailer, raw), this.count - this.first + 1);
    if (this.envelopes?.rejectedItem === this.first) item.isRejected = true;
    if (item.isRejected && (!item.flaws || this.options.acceptMiscounts)) addFlaw(item, 'segment');
    this.item = undefined;
  }

  private closeInterchange(): void {
    const { interchange, group, item } = this;
    addFlaw(item, 'unclosed');
    addFlaw(group, 'unclosed');
    this.interchange = this.group = this.item = undefined;
    if (interchange) this.options.take(interchange);
  }

  /** Gives the count that the trailer states. */
  private compare(level: Level, receipt: Receipt, trailer: Fields, count: number): string {
    const stated = elementOf(trailer, level.count);
    if (!isSame(elementOf(receipt.header, level.control), elementOf(trailer, level.reference)))
      addFlaw(receipt, 'reference');
    if (!isSame(stated, String(count))) addFlaw(receipt, 'count');
    return stated;
  }

  private undecoded(segment: Fields, raw: string): Fields {
    if (!BEYOND_ASCII.test(raw)) return segment;
    return segmentParser(this.opening.delimiters, (text) => text)(this.codec.withoutBreaks(raw));
  }
}
