import type { MessageFacts } from '#core';
import type { Output, Prepared } from '#mapping';
import type { DeadDetails, DeadLetter } from '../dead-letters/dead-letter';
import type { SentRecords } from './sent-records';

/** A place in an intake: `n` items of its `message`th message, counted from 0, lie before it. */
export interface Position {
  message: number;
  n: number;
  /** So do this many of its acknowledgements, which follow its items. */
  acknowledged?: number;
}

/** A message that is being read. */
export interface Incoming {
  /** Its place in the intake. */
  readonly place: number;
  /** The id that its items are numbered under: its own, or that of a dead item which is read again. */
  readonly origin: string;
  readonly facts: MessageFacts;
  /** For a file that has grown since its start went out. */
  readonly sent?: SentRecords;
  /** Limits a retry to the destinations that lack the item. */
  readonly only?: string[];
  /** For a dead letter that is tried again. */
  readonly retried?: DeadDetails;
}

/** An item or acknowledgement that is ready for a bulk, or a message that is dead as a whole. An item is number `n + 1`. */
export interface Entry extends Position {
  /** Set for an item. */
  prepared?: Prepared;
  /** `number` counts from 1, over all readings of the message. */
  acknowledgement?: { number: number; output: Output };
  /** For each output, its `Note` as JSON, where the layout keeps one. */
  notes?: string[];
  /** `$header` as JSON, where an earlier item had the same. It is then not in the notes, and a bulk stores it once. */
  sharedHeader?: string;
  dedupe?: string;
  /** With `dedupe`, the destinations that a retry is limited to. */
  only?: string[];
  /** For a raw item, the name of the member that it is. */
  member?: string;
  dead?: DeadLetter;
  /** The dead letter's content, unless its details point to it already. */
  content?: Buffer;
}

/** What a row keeps beside its bytes, in case it dies or its batch is halved. An empty note is stored as no text. */
export interface Note {
  /** Absent where the row's bytes are this JSON, or the raw message. */
  item?: string;
  meta?: string;
  header?: string;
  /** In place of `header`, as it is stored: the offset and size of that in the bulk's blob. */
  headerAt?: [number, number];
  headers?: MessageFacts['headers'];
  dedupe?: string;
  totals?: Record<string, string>;
  /** It is a retried `output`, so nothing but its bytes is known of it. */
  isOutput?: true;
}
