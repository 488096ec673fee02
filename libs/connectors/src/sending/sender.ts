import type { Packer } from '#formats';
import type { FileRecord, Journal } from './journal';

/** What a receiver gets as one file or request: a batch, or one item of a destination without `batch`. */
export interface Delivery {
  /** The same on every attempt, and safe in a header or file name. It is the `Idempotency-Key`. */
  id: string;
  key: string;
  count: number;
  /** Counted from 1. No two workers ever send a delivery under the same number. */
  attempt: number;
  /** When the message of its first item was accepted. No delivery of it can be older. */
  acceptedMs?: number;
  /** The values for a file's `name` template, as they came from users' data. */
  names: Record<
    'route' | 'destination' | 'key' | 'seq' | 'id' | 'time' | 'ext' | 'source' | 'path' | 'filename',
    string
  > & { timeMs: number };
  /** The values for `{name}` in an HTTP `url`. */
  params?: Record<string, string>;
  /** Of the content within any wrapper. */
  contentType: string;
  /** What `body` is packed in. */
  wrapper?: Pick<Packer, 'contentType' | 'contentEncoding'>;
  /** May be unknown for a large delivery that has a wrapper. */
  sizeBytes?: number;
  /** A small delivery whole; a large one as a function that streams the same bytes on each call. */
  body: Buffer | (() => AsyncIterable<Buffer>);
}

/** What a delivery is likely to go on failing at until somebody acts. */
export type StuckAt = 'finding its folder' | 'naming a file';

export type Outcome =
  /** `answer` is a short text for the trace: a status, or where the file is. `response` is an HTTP body. */
  | { kind: 'delivered'; answer: string; name?: string; response?: Buffer; isErrorPage?: boolean }
  /** The receiver will never take these bytes, as with a 400, 413 or 422. */
  | { kind: 'refused'; answer: string }
  /** Trying again could do harm, so an operator has to decide on this delivery and those after it, `count` in all. */
  | { kind: 'held'; answer: string; count: number }
  /**
   * Anything else. It may have arrived. `status` is the receiver's answer without anything that it quotes, and `lasting`
   * says that trying again soon would get the same.
   */
  | { kind: 'failed'; answer: string; retryAfterMs?: number; status?: string; lasting?: boolean; stuckAt?: StuckAt };

export interface Sending {
  journal: Journal;
  /** No attempt at the batch came before this one, so the journal has nothing on it. */
  isFirst: boolean;
  /** When an operator last retried the batch, or 0. */
  retriedMs: number;
  /** Asked between deliveries. A sender that pays a round trip for each stops when it is false. */
  mayGoOn(): boolean;
  /** Called when a request has left, so that a rate counts from then. */
  onSent(): void;
  /** Aborts the transfer in hand, which then counts as failed. */
  signal: AbortSignal;
}

export interface Sender {
  /**
   * Sends deliveries so that they arrive in order, unless the destination has `order: none`, and gives the outcomes of the
   * first few, at least one. It stops after the first that is not delivered. What it reports as delivered is durable at
   * the receiver. It does not throw, and no answer holds a secret. Many calls may run at once.
   */
  send(deliveries: Delivery[], sending: Sending): Promise<Outcome[]>;
  /** Clears away what earlier attempts left of deliveries that are given up, as far as that can be reached. */
  discard(deliveryIds: string[], journal: Journal): Promise<void>;
  close(): Promise<void>;
}

/** One kind of receiver. */
export interface Transport {
  /** As `Sender.send`. `records` are what it can go on from: those of earlier attempts in the same place. */
  send(deliveries: Delivery[], sending: Sending, records: (FileRecord | undefined)[]): Promise<Outcome[]>;
  close(): Promise<void>;
}
