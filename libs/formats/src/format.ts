import type { z } from 'zod';
import type { Eventually, Fields, Item, ItemScope, Value } from '#core';
import type { CompletenessTest } from './detection/sample';
import type { Answer, Interchange } from './edi/answer';

/** Takes what a reader finds, in the order of the message. */
export interface ItemSink {
  item(item: Item): void;
  /**
   * One item is bad, and reading goes on. `error` names the line or segment, the field and the cause. `content` is a
   * message in the same format that holds this item alone (a CSV row comes with its header), so that it can be
   * corrected and read again. `header` is the item's, where `content` does not hold all of that.
   */
  fault(error: string, content: Buffer, header?: Value): void;
  /** A record is left out because it is no data, such as a row of totals. `note` names its line and says why. */
  drop?(note: string): void;
  /** A TA1, which is no item. `content` is as for a fault. A sink without this method gets any `complaint` as one. */
  answer?(answer: Answer, content: Buffer, complaint?: string): void;
  /** A header or trailer record, which is no item. There are several where files were joined. */
  frame?(kind: 'header' | 'trailer', value: Fields, line: number): void;
  /** With `acknowledge`: an interchange has ended, and these answer it if its message is read to the end. Iterate once. */
  acknowledge?(acknowledgements: Iterable<Acknowledgement>): void;
}

/** A 997, 999, TA1 or CONTRL that is to go to the sender of an interchange. */
export interface Acknowledgement {
  type: string;
  /** That sender's ID. */
  partner: string;
  /** As in `Rendered`. */
  envelope: string;
  /** With a character for each byte, as has `terminator`. */
  segments: string[];
  terminator: string;
}

/** Takes what is found in a message that is a dead letter. */
export interface RejectionSink extends Required<Pick<ItemSink, 'acknowledge'>> {
  /** The message as a whole cannot be read. */
  broken(): void;
}

/**
 * Reads one message, cut into chunks anywhere, in memory bounded by the largest item. The same bytes always give the
 * same calls to the sink, so a reader can resume by skipping a number of them. Both methods throw a `MessageError`
 * when the message as a whole cannot be read. A reader may keep a chunk, and never changes it.
 */
export interface Reader {
  push(chunk: Buffer): void;
  /**
   * For a format that `readsInSteps`: the work that can start only after the last chunk. Each step is short, and is called
   * before the next is asked for. Only the steps call the sink. `end` follows them.
   */
  steps?(): AsyncIterable<() => void>;
  end(): void;
}

/** Starts a reader. It is called for every message, so whatever depends on the settings alone is done beforehand. */
export type OpenReader = (sink: ItemSink) => Reader;

/** Asks for `Item.header` where gathering it costs something. */
export interface HeaderUse {
  /** Whether a member of the header must be there. Any other is left out if it is large. */
  needs(name: string): boolean;
}

/** An item's final bytes. */
export interface Rendered {
  /** A string stands for its UTF-8 bytes. */
  data: string | Buffer;
  /** Default 1. */
  records?: number;
  /** Items share a batch only if this is the same. It comes back in `BatchFacts`, so it holds all that `frame` needs. */
  envelope?: string;
}

/** What a batch holds so far. Totals are exact decimals. */
export interface Tally {
  count: number;
  records: number;
  totals: Record<string, string>;
}

/** A sealed batch, or one item of a destination without `batch`. None of it ever changes. */
export interface BatchFacts extends Tally {
  id: string;
  key: string;
  seq: number;
  /** When it was sealed. */
  timeMs: number;
  envelope?: string;
  /** Counts from 1, without limit, within the writer's `series`. */
  control?: number;
}

/** A batch's bytes are its header, its items with `separator` between them, and its trailer. */
export interface Writer {
  /** Fails with an `ItemError` that names the field. Never alters a value to make it fit. */
  render(item: Item, scope: ItemScope): Eventually<Rendered>;
  /** In place of `render`, for a destination that `acknowledges`. */
  renderAcknowledgement?(acknowledgement: Acknowledgement): Rendered;
  /** The same facts give the same bytes. Does not fail for a batch that `fits` and whose key passed `checkKey`. */
  frame(batch: BatchFacts): Eventually<{ header: Buffer; trailer: Buffer }>;
  /** At least the size of header, separators and trailer; exact where it can be. Never falls as `count` grows. */
  overheadBytes(count: number, envelope: string | undefined): number;
  readonly separator?: Buffer;
  /** Writes an item's place in its batch, counted from 1, into its bytes without changing their length. */
  stamp?(data: Buffer, position: number): void;
  /** False if a count or total would overflow its field in the header or trailer. */
  fits?(tally: Tally): boolean;
  /** Fails with an `ItemError` if the header or trailer cannot hold this key. */
  checkKey?(key: string): Eventually<void>;
  /** Names the run of control numbers that this envelope draws from. */
  series?(envelope: string): string;
  /** How an acknowledgement will refer to a batch. Nothing for one that is an acknowledgement itself. */
  interchange?(envelope: string, control: number): Interchange | undefined;
  /** The encoding of a batch, where the `encoding` setting does not name it. */
  charset?(envelope: string | undefined): string | undefined;
  /** True if `render` gives the item's value as UTF-8 JSON, so that no second copy is needed for a dead letter. */
  readonly rendersJson?: boolean;
}

export interface WriterContext {
  /** False for a destination without `batch`: JSON is then an object, not an array of one. */
  batched: boolean;
  /** The names under `batch.totals`. */
  totals: string[];
  /** Its name is part of every batch's id. Without it, the longest name is assumed. */
  route?: string;
  /** The destination gets acknowledgements, and no items. */
  acknowledges?: true;
}

/**
 * A format's settings are strict zod objects with a literal `format`, a description on every setting, and output that
 * survives JSON, since a batch keeps the settings that it was opened with.
 */
export interface Format<Read extends z.ZodObject = z.ZodObject, Write extends z.ZodObject = z.ZodObject> {
  readonly name: string;
  /** Without the dot. */
  readonly extension: string;
  readonly contentType: string;
  readonly readSettings: Read;
  readonly writeSettings: Write;
  /** True if a message has a closing part, such as a trailer, and counts only once it has been read to its end. */
  isEnveloped(settings: z.output<Read>): boolean;
  /** Without one, a file may go on after any byte, so a mailbox waits until no writer can have paused for that long. */
  completenessTest?(settings: z.output<Read>): CompletenessTest | undefined;
  /** True if the rest of a file that was cut within a record could be read as a file of its own. */
  continuesAfterCut?(settings: z.output<Read>): boolean;
  /** Its reader has `steps`, so even a small message has to go through `piecesOf`. */
  readonly readsInSteps?: boolean;
  /** Its items are rows, whose columns a header may name. */
  readonly isTable?: boolean;
  /** Numbers and dates that are stored as such come as text in one notation, whatever the other cells have. */
  readonly hasTypedCells?: boolean;
  /** Tells an operator what the dead letter of one item holds, as in "this row, under its header". */
  readonly itemAlone?: string;
  /** The extension of such a letter's content, where it is not `extension`. */
  readonly itemExtension?: string;
  /** An item may be plain text, which can be written as `raw`. */
  readonly hasTextItems?: boolean;
  /** With `fields`, items are mostly asked only for those and for their `json`. */
  reader(settings: z.output<Read>, fields?: readonly string[], headerUse?: HeaderUse): OpenReader;
  /** With `acknowledge`: opens readers that reject every interchange, go on past a broken envelope, and never fail. */
  rejectingReader?(settings: z.output<Read>, sink: RejectionSink): () => Reader;
  writer(settings: z.output<Write>, context: WriterContext): Writer;
}
