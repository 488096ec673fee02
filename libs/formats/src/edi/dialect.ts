import type { Fields } from '#core';
import type { ByteText } from './byte-text';
import type { Delimiters } from './segment';

/** One level of enveloping. Its trailer's `reference` repeats its header's `control`. */
export interface Level {
  header: string;
  trailer: string;
  control: string;
  count: string;
  reference: string;
}

/** What X12 and EDIFACT call the same things. */
export interface Standard {
  /** The word for an item. */
  noun: string;
  interchange: Level;
  group: Level;
  item: Level;
  /** The segments that carry bytes, with the number of the element that holds them. Their length comes just before. */
  binary: ReadonlyMap<string, number>;
}

/** Room for an ISA with a line break after every character. */
export const OPENING_LENGTH = 512;

/** What the first characters of an interchange say. */
export interface Opening {
  /** In raw text. */
  delimiters: Delimiters;
  /** How many characters that took. */
  length: number;
  /** The interchange's header, if that is what they were. */
  header?: Fields;
  decimalMark?: string;
  /** Decodes its segments, where it names a character set. */
  text?: ByteText['text'];
}

/** The headers around an item, and its own. */
export interface Headers {
  opening: Opening;
  interchange: Fields;
  group: Fields | undefined;
  item: Fields;
}

export interface ReadDialect extends Standard {
  needsGroup: boolean;
  /** The elements that hold words, even where they are in capitals. */
  texts: ReadonlySet<string>;
  /** The segments outside the groups that hold no business data, and are passed over. */
  controls: ReadonlySet<string>;
  /** Those that report on an interchange of ours, by tag. Each gives its complaint, or nothing for good news. */
  answers?: ReadonlyMap<string, (segment: Fields, interchange: Fields) => string | undefined>;
  /** Finds the start of an interchange in raw text without line breaks. */
  opening: RegExp;
  /** For the error about text that does not start so. */
  howItStarts: string;
  /** `raw` starts as `opening` says, and has `OPENING_LENGTH` unless the message ends. Fails with an `ItemError`. */
  open(raw: string, codec: ByteText): Opening;
  /** An item's value without its `segments`. */
  describe(headers: Headers): Fields;
}

/** Adds the entries that are not empty. */
export function withPresent(fields: Fields, optional: Record<string, string>): Fields {
  for (const name in optional) if (optional[name]) fields[name] = optional[name];
  return fields;
}

/** Adds the elements of an item's own header that have no name in it, as `header`. */
export function withHeader(fields: Fields, header: Fields, named: string[]): Fields {
  for (const name in header) {
    if (name !== 'tag' && !named.includes(name)) ((fields.header ??= {}) as Fields)[name] = header[name] ?? null;
  }
  return fields;
}

export function isEnvelopeTag({ interchange, group, item }: Standard, tag: string): boolean {
  const within = (level: Level) => tag === level.header || tag === level.trailer;
  return within(item) || within(group) || within(interchange);
}
