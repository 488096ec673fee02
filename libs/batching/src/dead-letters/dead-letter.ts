import { stringifyJson, type Item, type MessageFacts, type Stage } from '#core';
import type { Output } from '#mapping';
import type { Neighbours } from '../items/neighbours';

/** Where content lies. */
export type Pointer = [blob: string, offset: number, bytes: number];

/** What a rendered item needs to join a batch again. */
export interface Rendering extends Pick<Output, 'key' | 'envelope' | 'params' | 'records' | 'totals'> {
  destination: string;
  /** From `settingsHash`. Under other settings its bytes would not fit among the others. */
  settings: string;
}

/** What is kept about a dead letter, beside its content. */
export interface DeadDetails {
  stage: Stage;
  error: string;
  /**
   * What the content is, and so where a retry starts:
   * `message` is read again; `record` is JSON from before `read.types`, `group` and `split`; `item` from after them;
   * `output` is all that was kept of an item, as it was rendered, and joins a new batch as it is.
   */
  form: 'message' | 'record' | 'item' | 'output';
  message: MessageFacts;
  /** Absent for a file that has gone, or is too large for a store without a spill. */
  content?: Pointer;
  /** The item's `meta`, as JSON. */
  meta?: string;
  /** As the item had it. It applies to whatever the content yields. */
  decimalComma?: string;
  /** The item's `$header`, as JSON. It applies to whatever the content yields. */
  header?: string;
  /** How many items of the message had gone on before it failed. A retry skips them. */
  skip?: number;
  /** For a file that has grown: how many of its records went out before, as another message. A retry passes over them. */
  sentRecords?: number;
  /** Likewise, how many of its interchanges were acknowledged. */
  sentInterchanges?: number;
  /** For a message: how many acknowledgements it has had. */
  acknowledgements?: number;
  /** The batch that it left. */
  batch?: string;
  /** The `dedupe` key that it had in that batch. A repeat may reach the letter's destinations. */
  dedupe?: string;
  /** For an `output`. Without it, that can only be retried with a correction. */
  rendering?: Rendering;
  /** For a record that could not be read. */
  neighbours?: Neighbours;
  /** For what came of a correction. */
  original?: Original;
  /** Some of its names and values under `index`. Empty if the route has an index, and none could be read. */
  index?: [name: string, value: string][];
}

/**
 * A dead letter as it was before its first correction. Every blob that is made from the correction `holds` the blob of
 * this content, which is therefore kept until all that came of it is delivered or discarded.
 */
export interface Original {
  id: string;
  cause: string;
  details: Pick<DeadDetails, 'stage' | 'error' | 'form' | 'content' | 'meta' | 'skip' | 'sentRecords' | 'neighbours'>;
  /** Each correction of it gave one item, so that item's letter can become the original again. */
  single: boolean;
}

/** The blobs that hold the content of these originals, if there are any. */
export function blobsOfOriginals(owners: readonly { original?: Original }[]): string[] | undefined {
  const blobs = new Set(owners.flatMap(({ original }) => original?.details.content?.[0] ?? []));
  return blobs.size > 0 ? [...blobs] : undefined;
}

export interface DeadLetter {
  id: string;
  /** The error without what differs from one item to the next, so that like failures can be shown together. */
  cause: string;
  details: DeadDetails;
  /** Absent if the item reached no destination. Otherwise a retry goes to these alone. */
  destinations?: string[];
}

const MOST_SHOWN_VALUES = 10;

/** An item may have thousands of index values. These are the ones that a list shows. */
export function shownIndex<Entry>(index: Entry[]): Entry[] {
  return index.slice(0, MOST_SHOWN_VALUES);
}

const MAX_ERROR_LENGTH = 2000;

export function boundedError(error: string): string {
  return (error.length > MAX_ERROR_LENGTH ? `${error.slice(0, MAX_ERROR_LENGTH)}…` : error).toWellFormed();
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const NUMBERED_PLACE = String.raw`(?:line|row|record|segment|item) \d+(?:, column \d+)?`;
const MEMBER = `member ${QUOTED}: `;
/** What comes first in an error, or after a destination's name, and only says where the item stands. */
const PLACE = new RegExp(
  String.raw`(?<=^|\bto [\w-]+: )(?:${MEMBER}|${NUMBERED_PLACE}: |[a-z ]+ ${QUOTED} at segment \d+: )+`,
  'g',
);
/** The rest of such an error is the parser's, and quotes the input. */
const BAD_JSON = /(?<=is not valid JSON)[^]*/;
/** A field, a setting, an HTTP status, or the end of a name such as `Address 2`. */
const NAME = String.raw`\b(?:field|column) ${QUOTED}|\b(?:set|use|and) "[a-z][A-Za-z.]*"|(?<=^|: )[1-5]\d\d (?=[A-Z])|(?<=: [A-Z][\w ]*) \d+(?= is )`;
const VALUE = String.raw`${QUOTED}|U\+[\dA-F]+|[\dA-F]+(?= \(hexadecimal)|(?<![\w.])-?\d+(?:[.,]\d+)*(?!\w)`;
const NAME_OR_VALUE = new RegExp(`(${NAME})|${VALUE}`, 'g');
const MAX_CAUSE_LENGTH = 160;

/** Keeps the names of fields and settings, and HTTP statuses. Drops values and places. */
export function causeOf(stage: Stage, error: string): string {
  const general = error
    .slice(0, MAX_ERROR_LENGTH)
    .replace(PLACE, '')
    .replace(BAD_JSON, '')
    .replace(NAME_OR_VALUE, (found, name?: string) => name ?? (found.startsWith('"') ? '"…"' : '#'));
  const staged = general.startsWith(`${stage}: `) ? general : `${stage}: ${general}`;
  return staged.slice(0, MAX_CAUSE_LENGTH).toWellFormed();
}

const ANY_PLACE = new RegExp(`${MEMBER}|${NUMBERED_PLACE}(?:: )?`, 'g');

/** Whether two errors differ at most in where they say that the fault is. */
export function isSameFault(one: string, other: string): boolean {
  return one.replace(ANY_PLACE, '') === other.replace(ANY_PLACE, '');
}

export function jsonOf(item: Item): string {
  return item.json ?? stringifyJson(item.value);
}

/** A copy that survives JSON. Headers may be large or private, so they are kept only for a route that reads them. */
export function keptFacts(message: MessageFacts, withHeaders: boolean): MessageFacts {
  const { id, source, name, path, receivedAt } = message;
  return { id, source, name, path, receivedAt, headers: withHeaders ? message.headers : {} };
}
