import type { DeadDetails, Incoming } from '#batching';
import { successorOf } from '#config';
import type { FileGoneError } from '#connectors';
import { KiB, messageId, type Eventually, type MessageError, type MessageFacts } from '#core';
import type { Claim, Frame, IntakeView, Retry, RouteStore } from '#store';

/** The contents of small dead letters are fetched ahead of their turn, this many at a time. */
const AHEAD_LETTERS = 200;
const SMALL_LETTER_BYTES = 16 * KiB;

/** A message of an intake, with its content. */
export interface InboundMessage extends Incoming {
  /** Whole, or a function that streams it on each call. */
  readonly content: Buffer | (() => AsyncIterable<Buffer>);
  readonly sizeBytes: number;
  /** Why it is a dead letter without being read. */
  readonly fault?: MessageError | FileGoneError;
  /** Nothing of it is left to go out. */
  readonly isEmpty?: boolean;
  /** Its content is in no mailbox. */
  readonly isOnlyCopy?: boolean;
  /** For a dead letter that is tried again. */
  readonly retried?: DeadDetails;
}

/** Gives an intake's messages by place. They are asked for in order. */
export type InboundMessages = (place: number) => Eventually<InboundMessage>;

/** A pushed message. Few routes read its properties, so they are computed on demand. */
class PushedInbound implements InboundMessage, MessageFacts {
  readonly content: Buffer;

  constructor(
    private readonly route: string,
    private readonly view: IntakeView,
    readonly place: number,
    private readonly frame: Frame,
    private readonly at: number,
  ) {
    this.content = frame.body(at);
  }

  get facts(): MessageFacts {
    return this;
  }

  get sizeBytes(): number {
    return this.content.length;
  }

  get id(): string {
    return messageId(this.route, this.view.id, this.place);
  }

  get origin(): string {
    return this.id;
  }

  get name(): string {
    return this.view.names?.[this.place] ?? this.id;
  }

  get path(): string {
    return this.name;
  }

  get source(): string {
    return this.view.intake.source;
  }

  get receivedAt(): string {
    return new Date(this.frame.receivedMs).toISOString();
  }

  get headers(): MessageFacts['headers'] {
    return this.frame.headers(this.at);
  }
}

function pushed(route: string, { view, frames }: Claim): InboundMessages {
  let [index, first] = [0, 0];
  return (place) => {
    while (place >= first + (frames[index] as Frame).count) first += (frames[index++] as Frame).count;
    return new PushedInbound(route, view, place, frames[index] as Frame, place - first);
  };
}

function retried({ payloads, route }: RouteStore, view: IntakeView): InboundMessages {
  const entries = view.entries as Retry[];
  let ahead: { first: number; contents: (Buffer | undefined)[] } | undefined;
  // They mostly lie side by side, and so share a read. A failure here shows again when the content is streamed.
  const fetch = async ({ details: { content } }: Retry) =>
    content && content[2] <= SMALL_LETTER_BYTES ? payloads.read(...content).catch(() => undefined) : undefined;

  return async (place) => {
    if (!ahead || place >= ahead.first + AHEAD_LETTERS)
      ahead = { first: place, contents: await Promise.all(entries.slice(place, place + AHEAD_LETTERS).map(fetch)) };
    const { id, details, destinations } = entries[place] as Retry;
    const pointer = details.content;
    const content =
      ahead.contents[place - ahead.first] ?? (pointer ? () => payloads.stream(...pointer) : Buffer.alloc(0));
    const sizeBytes = pointer?.[2] ?? 0;
    const { sentRecords: sure = 0, sentInterchanges: interchanges } = details;
    const sent = sure || interchanges ? { sure, last: [], interchanges } : undefined;
    return {
      place,
      sent,
      origin: id,
      facts: details.message,
      only: destinations && [...new Set(destinations.map((name) => successorOf(route, name)))],
      content,
      sizeBytes,
      retried: details,
    };
  };
}

/** For an intake of HTTP messages or of dead letters. */
export function storedMessages(claim: Claim, store: RouteStore): InboundMessages {
  return claim.view.intake.kind === 'pushed' ? pushed(store.route.name, claim) : retried(store, claim.view);
}
