import type { Fields, Value } from './value';

/** One record of a message. A dead letter keeps only `value`, `meta`, `header` and `decimalComma`, so those survive JSON. */
export interface Item {
  value: Value;
  /** `value` as JSON on one line, where the reader had it so. Writers pass it on and save encoding it again. */
  json?: string;
  /** The part of `value` that the route's expressions read, where the reader has parsed no more. `value` is then slow. */
  fields?: Fields;
  /** The content of a `raw` message. */
  bytes?: Buffer;
  /** What a writer of the same format needs and expressions do not see, such as inherited namespaces. */
  meta?: Value;
  /** `$header`: what its file says before the items. Items share this object, so it is never changed. */
  header?: Value;
  /** A number by which its file shows a decimal comma, as errors quote it. `1.234` is then ambiguous. */
  decimalComma?: string;
  /** Where it starts in its message, counted from 1, for errors. */
  line?: number;
}

/** `$message` in expressions. */
export interface MessageFacts {
  readonly id: string;
  /** The source's name. */
  readonly source: string;
  /** The file's name, or the id of an HTTP message that is not an uploaded file. */
  readonly name: string;
  /** The file's path within its mailbox. For an HTTP message, its `name`. */
  readonly path: string;
  /** ISO 8601. */
  readonly receivedAt: string;
  /** By lower-case name. Empty for a file. */
  readonly headers: Readonly<Record<string, string | string[]>>;
}

/** Where an item stands: `$message`, `$header` and `$item` (`id`, `index`). Members may be getters that cost something. */
export interface ItemScope {
  readonly message: MessageFacts;
  readonly id: string;
  /** Counted from 1 within the message, after `split`. */
  readonly index: number;
  readonly header?: Value;
}

/** The step at which a dead letter failed. */
export type Stage = 'read' | 'types' | 'split' | 'schema' | 'route' | 'map' | 'write' | 'batch' | 'deliver';
