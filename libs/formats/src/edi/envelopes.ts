import { ItemError, MessageError, type Fields, type Value } from '#core';
import { overLimit, quoted } from '../faults';
import type { ItemSink } from '../format';
import { NO_BYTES } from '../text/text-stream';
import { withoutZeros } from './answer';
import type { ByteText } from './byte-text';
import { isEnvelopeTag, type Level, type Opening, type ReadDialect } from './dialect';
import { elementOf } from './segment';
import type { EdiReadSettings } from './settings';
import { answerOfTa1 } from './ta1';

/** What a shorter segment or element counts as toward the limit, since it costs memory however short it is. */
const LEAST_SEGMENT_BYTES = 24;
const LEAST_ELEMENT_BYTES = 6;
/** The raw text of this many segments is joined, which takes less room than a string for each. */
const JOINED_SEGMENTS = 1024;

/** What a writer needs to know of an item's origin, even after a `map` has left it out. */
export interface Origin {
  test?: boolean;
}

/** An envelope whose trailer has not come yet. */
interface Open {
  header: Fields;
  /** The header's raw text with its terminator. */
  raw: string;
  /** What its trailer has to count. */
  count: number;
}

interface OpenItem {
  header: Fields;
  /** The number of its first segment. */
  first: number;
  segments: Value[];
  raws: string[];
  sizeBytes: number;
  error?: string;
}

/** Takes the segments of one message. */
export type SegmentSink = Pick<Envelopes, 'count' | 'isOpen' | 'begin' | 'segment' | 'end'>;

/** Follows the envelopes of one message, checks their trailers, and hands over the items within them. */
export class Envelopes {
  /** Segments so far. */
  count = 0;
  /** True from the start of an interchange to its trailer. */
  isOpen = false;
  /** The number of the first segment of the latest item that was not handed over. */
  rejectedItem = 0;
  private opening!: Opening;
  private openingRaw = '';
  private interchange: Open | undefined;
  private group: Open | undefined;
  private item: OpenItem | undefined;

  constructor(
    private readonly dialect: ReadDialect,
    private readonly codec: ByteText,
    private readonly settings: EdiReadSettings,
    private readonly sink: ItemSink,
    private readonly nest?: (segments: Fields[]) => Fields[],
  ) {}

  begin(opening: Opening, raw: string): void {
    this.isOpen = true;
    this.opening = opening;
    this.openingRaw = raw;
    if (!opening.header) return;
    this.count++;
    this.interchange = { header: opening.header, raw: '', count: 0 };
  }

  /** `raw` is without the terminator. */
  segment(segment: Fields | ItemError, raw: string): void {
    this.count++;
    if (this.item) this.withinItem(this.item, segment, raw);
    else if (segment instanceof ItemError) throw this.broken(segment.message);
    else this.betweenItems(segment, raw);
  }

  /** `tail` is the raw text of the last segment and whatever follows it, without line breaks. */
  end(tail: string): void {
    if (!this.isOpen) return;
    const { trailer } = this.dialect.interchange;
    if (!new RegExp(`${trailer}([^A-Z\\d ]{1,4})\\d+\\1`).test(tail)) {
      throw new MessageError(`it is cut short after segment ${this.count}: ${this.due().trailer} is missing`);
    }
    const terminator = quoted(this.opening.delimiters.terminator);
    throw new MessageError(
      `it has its ${trailer}, but from segment ${this.count} on the segments do not end with ${terminator}, ` +
        'the terminator that the interchange starts with',
    );
  }

  private due(): Level {
    return this.item ? this.dialect.item : this.group ? this.dialect.group : this.dialect.interchange;
  }

  private broken(reason: string): MessageError {
    return new MessageError(`segment ${this.count}: ${reason}`);
  }

  private betweenItems(header: Fields, raw: string): void {
    const { dialect, interchange, group } = this;
    const tag = header.tag as string;
    const opened = { header, raw: raw + this.opening.delimiters.terminator, count: 0 };
    if (!interchange) {
      if (tag !== dialect.interchange.header)
        throw this.broken(`${dialect.interchange.header} must come first, not ${tag}`);
      this.interchange = opened;
    } else if (tag === dialect.item.header && (group || !dialect.needsGroup)) {
      (group ?? interchange).count++;
      this.item = { header, first: this.count, segments: [], raws: [raw], sizeBytes: raw.length };
    } else if (tag === dialect.group.header && !group) {
      interchange.count++;
      this.group = opened;
    } else if (tag === this.due().trailer) {
      const { header: start, count } = group ?? interchange;
      const mismatch = this.mismatch(this.due(), start, header, count);
      if (mismatch) throw this.broken(mismatch);
      if (!group) [this.interchange, this.isOpen] = [undefined, false];
      this.group = undefined;
    } else if (!group && dialect.answers?.has(tag)) {
      const complaint = dialect.answers.get(tag)?.(header, interchange.header);
      const content = this.alone([raw], 0);
      if (tag === 'TA1' && this.sink.answer)
        this.sink.answer(answerOfTa1(header, interchange.header), content, complaint);
      else if (complaint) this.sink.fault(complaint, content);
    } else if (group || !dialect.controls.has(tag)) {
      const next = group || !dialect.needsGroup ? dialect.item : dialect.group;
      throw this.broken(`${tag} stands where ${next.header} or ${this.due().trailer} must come`);
    }
  }

  private withinItem(item: OpenItem, segment: Fields | ItemError, raw: string): void {
    const { dialect, settings } = this;
    const elements = Object.keys(segment).length;
    item.sizeBytes += Math.max(raw.length + 1, LEAST_SEGMENT_BYTES, elements * LEAST_ELEMENT_BYTES);
    if ((this.count - item.first) % JOINED_SEGMENTS === 0 && item.raws.length > 0) {
      item.raws.push(item.raws.splice(1 - JOINED_SEGMENTS).join(this.opening.delimiters.terminator));
    }
    if (item.sizeBytes <= settings.maxItemBytes) item.raws.push(raw);
    else {
      item.error ??= `it ${overLimit(settings.maxItemBytes)} (very short segments and elements count as longer)`;
      item.raws = item.segments = [];
    }
    if (segment instanceof ItemError) item.error ??= `segment ${this.count}: ${segment.message}`;
    else if (segment.tag === dialect.item.trailer) this.closeItem(item, segment);
    else if (isEnvelopeTag(dialect, segment.tag as string)) {
      throw this.broken(
        `${segment.tag as string} comes before the ${dialect.item.trailer} of the ${this.nameOf(item)}`,
      );
    } else if (item.error === undefined) item.segments.push(segment);
  }

  private closeItem(item: OpenItem, trailer: Fields): void {
    const { dialect, opening } = this;
    this.item = undefined;
    const error = item.error ?? this.mismatch(dialect.item, item.header, trailer, this.count - item.first + 1);
    if (error) this.rejectedItem = item.first;
    if (error) return this.sink.fault(`${this.nameOf(item)}: ${error}`, this.alone(item.raws, 1));
    const interchange = (this.interchange as Open).header;
    const value = dialect.describe({ opening, interchange, group: this.group?.header, item: item.header });
    value.segments = this.nest ? this.nest(item.segments as Fields[]) : item.segments;
    this.sink.item(value.test === true ? { value, meta: { test: true } satisfies Origin } : { value });
  }

  private nameOf({ header, first }: OpenItem): string {
    return `${this.dialect.noun} ${quoted(elementOf(header, this.dialect.item.control))} at segment ${first}`;
  }

  private mismatch(level: Level, header: Fields, trailer: Fields, count: number): string | undefined {
    if (this.settings.acceptMiscounts) return undefined;
    const hint = 'set "acceptMiscounts" if this sender is always wrong';
    const said = elementOf(trailer, level.count);
    if (!isSame(said, String(count))) return `${level.count} says ${quoted(said)}, but the count is ${count}; ${hint}`;
    const opened = elementOf(header, level.control);
    const closed = elementOf(trailer, level.reference);
    if (isSame(opened, closed)) return undefined;
    return `${level.reference} is ${quoted(closed)}, but ${level.control} is ${quoted(opened)}; ${hint}`;
  }

  /** Segments as they came, within their own headers, and trailers that count `count`. */
  private alone(raws: string[], count: number): Buffer {
    if (raws.length === 0) return NO_BYTES;
    const { dialect, codec, interchange, group } = this;
    const { element, terminator, release, component } = this.opening.delimiters;
    const trailer = (level: Level, open: Open | undefined) => {
      if (!open) return '';
      const marks = [element, terminator, release, component];
      const control = [...codec.raw(codec.encoding.encode(elementOf(open.header, level.control)))];
      const escaped = control.map((character) => (marks.includes(character) ? release + character : character));
      return [level.trailer, count, escaped.join('')].join(element) + terminator;
    };
    const headers = this.openingRaw + (interchange?.raw ?? '') + (group?.raw ?? '');
    const trailers = trailer(dialect.group, group) + trailer(dialect.interchange, interchange);
    return codec.bytes(headers + raws.join(terminator) + terminator + trailers);
  }
}

export function isSame(a: string, b: string): boolean {
  return a === b || withoutZeros(a) === withoutZeros(b);
}
