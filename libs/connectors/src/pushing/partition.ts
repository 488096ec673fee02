import type { MessageFacts } from '#core';

export interface PushedMessage {
  body: Buffer;
  /** What expressions see as `$message.headers`. They are stored, so they must hold no credentials. */
  headers: Partial<MessageFacts['headers']>;
  /** Of an uploaded file. */
  name?: string;
}

/** Messages that are stored together or not at all. They get consecutive ids. */
export interface Offer {
  messages: readonly PushedMessage[];
  /** Of their bodies. */
  bytes: number;
  /** Hashes of an idempotency key and of the content. An offer with a key that is known is not stored again. */
  key?: string;
  digest?: string;
  /**
   * Moves the partition's cursor in the same write, provided that it stands at `from`. So a source that reads on from
   * its cursor takes each message once, through crashes and beside other replicas. Such an offer needs no `key`.
   */
  cursor?: { from: string | undefined; to: string };
}

/** What keeps a route from taking more. `waiting` and `pace` apply only to callers who wait for a reply. */
export type IntakeLimit = 'backlog' | 'memory' | 'rate' | 'waiting' | 'pace';

export type Appended =
  /** The messages are durable, the first under `id`. `isRepeat` says that they came before, under the same key. */
  | { outcome: 'stored'; id: string; isRepeat: boolean }
  /** Asking again sooner than `waitMs` is in vain. */
  | { outcome: 'no room'; limit: IntakeLimit; waitMs: number }
  /** The key was first used with other content. */
  | { outcome: 'key in use' }
  /** The cursor does not stand at `from`. Read it again, and go on from there. */
  | { outcome: 'cursor moved' };

/** A sequence of one source's messages, which keep their order. Offers that are made while one is written share the next write. */
export interface Partition {
  /** Stores nothing unless the outcome is `stored`. If it rejects, with a `StoreAwayError`, the messages may or may not be stored. */
  append(offer: Offer): Promise<Appended>;
  /** Gives nothing before the first offer with a cursor. */
  readCursor(): Promise<string | undefined>;
}
