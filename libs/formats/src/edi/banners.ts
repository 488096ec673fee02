// Networks and mailboxes put text of their own around interchanges. All text here is raw.
import { formatSize, ItemError, KiB } from '#core';
import { quoted } from '../faults';
import type { ItemSink } from '../format';
import type { ByteText } from './byte-text';
import { isEnvelopeTag, OPENING_LENGTH, type ReadDialect } from './dialect';
import type { Delimiters } from './segment';

const MAX_BANNER_BYTES = 8 * KiB;

/** An envelope's segment of either standard with the usual separators, a last trailer with any, or a UNA. */
const ENVELOPE_SEGMENT =
  /(?<![A-Za-z\d])(?:ISA|GS|ST|SE|GE|IEA|UN[BGHTEZ])[*+]\w|(?:IEA|UNZ)([^A-Z\d ]{1,4})\d+\1|UNA[^A-Za-z\d\s]{3}/;
const TAG = /^[A-Z][A-Z\d]{1,2}/;
/** Mailbox records name their fields, as in `DOC+01=books`, and segments do not. */
const NAMED_FIELD = /^\w+=/;
/** The tags that mailboxes give a closing record. */
const FOOTER_TAGS = ['TRL', 'FTR', 'END', 'EOF', 'EOT'];
const CUT_OPENING = /(?:^|[^A-Za-z])(?:I|ISA?|U|UN[AB]?)[^A-Za-z\s]{0,2}$/;

const lettersOf = (text: string) => text.replace(/[^A-Za-z]/g, '');

/** Finds one message's banners, reports each as dropped, and refuses text that may be business data. */
export class Banners {
  /** What stood before the first interchange. */
  private first: { text: string; tag: string | undefined } | undefined;
  /** The banner before the interchange that opens next. */
  private pending = '';
  /** Of the latest interchange. */
  private delimiters: Delimiters | undefined;

  constructor(
    private readonly dialect: ReadDialect,
    private readonly codec: ByteText,
    private readonly sink: ItemSink,
  ) {}

  /**
   * Gives the length of the banner at `start`, which is 0 if an interchange starts there. `raw` goes on for longer than
   * any banner and opening, unless the message ends. Fails with an `ItemError`.
   */
  lengthAt(raw: string, start: number): number {
    const { dialect, codec, delimiters } = this;
    if (this.pending !== '') return 0;
    if (codec.withoutBreaks(raw.slice(start, start + OPENING_LENGTH)).search(dialect.opening) === 0) return 0;
    const text = raw.slice(start, start + MAX_BANNER_BYTES + OPENING_LENGTH);
    const length = this.openingIn(text) ?? text.length;
    const unopened = `${dialect.howItStarts}, not with ${quoted(text.slice(0, 3))}`;
    if (length > MAX_BANNER_BYTES) {
      const limit = `a banner before it may have ${formatSize(MAX_BANNER_BYTES)}`;
      throw new ItemError(`${unopened}, and ${limit}; check "format" and "encoding"`);
    }
    if (length < text.length) this.pending = text.slice(0, length);
    else if (!delimiters) throw new ItemError(`${unopened}; check "format" and "encoding"`);
    else if (!isPadding(text, delimiters)) this.dropLast(text, delimiters);
    return length;
  }

  /** Judges the banner before an interchange, now that its delimiters are known. Fails with an `ItemError`. */
  opened(delimiters: Delimiters): void {
    const { pending: text, delimiters: earlier } = this;
    this.pending = '';
    this.delimiters = delimiters;
    if (text === '' || isPadding(text, earlier ?? delimiters)) return;
    const tags = segmentTags(text, delimiters);
    // The rest of a cut interchange would end with a trailer, so a single segment at the top is a mailbox's record.
    if (!earlier) this.first = { text, tag: tags.length === 1 ? tags[0] : undefined };
    this.drop(text, earlier ? [...tags, ...segmentTags(text, earlier)] : tags);
  }

  /** A mailbox may close a file with a footer or a record. */
  private dropLast(text: string, delimiters: Delimiters): void {
    const [first, last] = [lettersOf(this.first?.text ?? ''), lettersOf(text)];
    if (CUT_OPENING.test(text) || (first !== '' && last !== '' && (first.startsWith(last) || last.endsWith(first)))) {
      throw new ItemError('it is cut short: it ends with the banner or the first letters of a further interchange');
    }
    this.drop(
      text,
      segmentTags(text, delimiters).filter((tag) => !FOOTER_TAGS.includes(tag)),
    );
  }

  private drop(text: string, tags: string[]): void {
    const stray =
      tags.find((tag) => tag !== this.first?.tag || isEnvelopeTag(this.dialect, tag)) ??
      ENVELOPE_SEGMENT.exec(text)?.[0].match(TAG)?.[0];
    if (stray) {
      const header = this.dialect.interchange.header;
      throw new ItemError(`${stray} stands outside any interchange, so its ${header} is missing or damaged`);
    }
    this.sink.drop?.(`the banner ${quoted(text.trim())} is no part of an interchange, and is left out`);
  }

  /** The offset of the first opening, which may be wrapped. */
  private openingIn(text: string): number | undefined {
    const { codec, dialect } = this;
    let left = codec.withoutBreaks(text).search(dialect.opening);
    if (left < 0) return undefined;
    for (let at = 0; ; at++) if (!codec.breaks.includes(text.charAt(at)) && left-- === 0) return at;
  }
}

function isPadding(text: string, { terminator }: Delimiters): boolean {
  return !/[A-Za-z\d\x80-\uffff]/.test(text.replaceAll(terminator, ''));
}

/** The tags of whatever in `text` has the form of a segment. */
function segmentTags(text: string, { element, terminator }: Delimiters): string[] {
  return text
    .replaceAll(terminator, '\n')
    .split(/[\r\n]/)
    .flatMap((line) => {
      const [tag = '', field] = line.trimStart().split(element, 2);
      return field !== undefined && TAG.exec(tag)?.[0] === tag && !NAMED_FIELD.test(field) ? [tag] : [];
    });
}
