import type { DeadDetails, Incoming } from '#batching';
import type { Mailbox, MailFile } from '#connectors';
import { KiB, messageId, whole, type Eventually, type MessageFacts } from '#core';
import {
  claimIdOf,
  describeMessage,
  type Claim,
  type Frame,
  type IntakeView,
  type Retry,
  type RouteStore,
} from '#store';

/** Small files are fetched ahead of their turn, this many at a time. */
const AHEAD_FILES = 32;
const SMALL_FILE_BYTES = 256 * KiB;

/** A message of an intake, with its content. */
export interface Arrival extends Incoming {
  /** Whole, or a function that streams it on each call. */
  readonly content: Buffer | (() => AsyncIterable<Buffer>);
  readonly sizeBytes: number;
  /** For a dead letter that is tried again. */
  readonly retried?: DeadDetails;
}

/** Gives an intake's messages by place. They are asked for in order. */
export type Arrivals = (place: number) => Eventually<Arrival>;

/** Most routes never ask for most of these, so they are worked out on demand. */
class Posted implements Arrival, MessageFacts {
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

function posted(route: string, { view, frames }: Claim): Arrivals {
  let [index, first] = [0, 0];
  return (place) => {
    while (place >= first + (frames[index] as Frame).count) first += (frames[index++] as Frame).count;
    return new Posted(route, view, place, frames[index] as Frame, place - first);
  };
}

function mailed(route: string, view: IntakeView, mailbox: Mailbox): Arrivals {
  const files = view.entries as MailFile[];
  const claimId = claimIdOf(route, view.id);
  const fetched = new Map<number, Promise<Buffer | undefined>>();
  let next = 0;
  return async (place) => {
    for (next = Math.max(next, place); next < Math.min(place + AHEAD_FILES, files.length); next++) {
      const file = files[next] as MailFile;
      // A failure here shows again when the file is streamed in its turn.
      if (file.sizeBytes <= SMALL_FILE_BYTES)
        fetched.set(
          next,
          whole(mailbox.read(claimId, file)).catch(() => undefined),
        );
    }
    const file = files[place] as MailFile;
    const content = (await fetched.get(place)) ?? (() => mailbox.read(claimId, file));
    fetched.delete(place);
    return { place, ...describeMessage(route, view, place), content, sizeBytes: file.sizeBytes };
  };
}

function retried({ payloads }: RouteStore, view: IntakeView): Arrivals {
  return (place) => {
    const { id, details, destinations } = view.entries?.[place] as Retry;
    const pointer = details.content;
    const content = pointer ? () => payloads.stream(...pointer) : Buffer.alloc(0);
    const sizeBytes = pointer?.[2] ?? 0;
    return { place, origin: id, facts: details.message, only: destinations, content, sizeBytes, retried: details };
  };
}

export function arrivalsOf(claim: Claim, store: RouteStore, mailbox: Mailbox | undefined): Arrivals {
  if (mailbox) return mailed(store.route.name, claim.view, mailbox);
  return claim.view.intake.kind === 'http' ? posted(store.route.name, claim) : retried(store, claim.view);
}
