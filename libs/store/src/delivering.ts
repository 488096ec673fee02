import { randomUUID } from 'node:crypto';
import { blobsOfOriginals, type BatchHead, type DeadLetter } from '#batching';
import type { Destination } from '#config';
import type { Journal } from '#connectors';
import { deadDraft, type BatchDraft } from './drafts';
import { journalOf } from './journal';
import { paceOf } from './limits';
import type { RequestNews } from './requests';
import type { RouteStore } from './route-store';
import { listOf } from './scripts';

/** A sealed batch as the store keeps it. `lua/include/batches.lua` describes its life. */
export interface StoredBatch {
  destination: string;
  /** A `BatchHead`, as JSON. */
  head: string;
  state: 'pending' | 'held' | 'delivered' | 'dead' | 'cancelled' | 'replaced' | 'discarded';
  count: number;
  /** How many items at its front have an outcome. */
  done: number;
  /** Which of those became dead letters, as the text of `DeadPlaces`. */
  deadPlaces?: string;
  seq: number;
  control?: number;
  attempts: number;
  /** Since its last progress. */
  failures?: number;
  /** An operator has asked for its items to become dead letters. */
  skip?: true;
  family?: string;
  /** The batch of its key that it waits behind. */
  previous?: string;
  /** What replaced it. */
  children?: string[];
  /** Each `text` is a `BatchEvent`. */
  events?: { atMs: number; text: string }[];
  /** What operators did. A replay has the new `batch`, and a `place` if it was of one item of a run. */
  actions?: { atMs: number; event: 'retried' | 'skipped' | 'replayed' | 'discarded'; batch?: string; place?: number }[];
  finishedMs?: number;
}

export interface Claimed {
  head: BatchHead;
  stored: StoredBatch;
  /** Its caller has gone, so it must not be sent. */
  cancelled?: true;
  /** When it was asked for, by `performance.now()`. */
  askedMs: number;
}

/** See `lua/include/settle.lua`. */
export interface Settlement {
  id: string;
  step: 'finish' | 'continue' | 'retry' | 'hold' | 'keep';
  state?: StoredBatch['state'];
  releases?: Record<string, number>;
  paged?: boolean;
  children?: BatchDraft[];
  inTurn?: boolean;
  delayMs?: number;
  progress?: { delivered: number; dead: number; cancelled: number; bytes: number };
  /** Takes the place of the batch's own. */
  deadPlaces?: string;
  contact?: 'answered' | 'failed';
  error?: string;
  retryAfterMs?: number;
  sentMs?: number;
  refusedAlone?: boolean;
  /** From `eventText`. */
  events?: string[];
  letters?: DeadLetter[];
  /** What the letters point to: a new blob, or rows of a bulk's. */
  deadContent?: { blob: string; bytes: Buffer; letters: number };
  retains?: Record<string, number>;
  requests?: RequestNews[];
  parcels?: string[];
}

export interface Wants {
  /** Calls under a rate that have left, each so long after its claim, and are not answered yet. */
  departures: { id: string; sentMs: number }[];
  /** The batches that it still holds, and how many of those it may be sending until the reply comes. */
  holding: number;
  busy: number;
  slots: number;
  /** Batches for each slot. */
  ahead: number;
}

export interface Exchanged {
  claimed: Claimed[];
  slots: number;
  /** There are batches that this worker could not take. */
  more: boolean;
  jobs: number;
  /** How long until a batch may start, if none may now. */
  waitMs?: number;
  /** Failed probes in the present outage. */
  probes?: number;
  /** Delivery is paused, or the receiver has asked for a rest. */
  halted?: true;
}

/** A delivery worker's lease on batches of one destination. Its exchanges are made one at a time. */
export class Shift {
  private readonly token = randomUUID();
  private call = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
  ) {}

  /** Gives nothing if the lease has ended: others have its batches then, and this shift is of no more use. */
  async exchange(settlements: Settlement[], wants: Wants): Promise<Exchanged | undefined> {
    const { token, store, destination } = this;
    const attach: Buffer[] = [];
    const input = {
      token,
      call: ++this.call,
      pace: paceOf(destination),
      retry: destination.retry,
      settlements: settlements.map(({ letters, deadContent: content, ...settlement }) => ({
        ...settlement,
        letters: letters?.map(deadDraft),
        blobs: content && [
          {
            id: content.blob,
            bytes: content.bytes.length,
            refs: content.letters,
            holds: letters && blobsOfOriginals(letters.map(({ details }) => details)),
            attachment: attach.push(content.bytes),
          },
        ],
      })),
      ...wants,
    };
    store.pulse.hold(token);
    const askedMs = performance.now();
    type Reply = Omit<Exchanged, 'claimed'> & { lost?: true; leased: boolean; claims: { cancelled?: true }[] };
    const [reply, batches] = await store.space.runForAttachments<Reply>('exchange', input, { attach, durable: true });
    if (!reply.leased) store.pulse.letGo(token);
    if (reply.lost) return undefined;
    const claimed = listOf<Reply['claims'][number]>(reply.claims).map(({ cancelled }, at) => {
      const stored = JSON.parse(batches[at] as string) as StoredBatch;
      return { head: JSON.parse(stored.head) as BatchHead, stored, cancelled, askedMs };
    });
    return { ...reply, claimed };
  }

  journal(batch: string): Journal {
    return journalOf(this.store.space, this.token, batch);
  }

  /** Hands back whatever it still holds. */
  async end(): Promise<void> {
    this.store.pulse.letGo(this.token);
    if (this.call > 0) await this.store.space.run('release', { token: this.token });
  }
}
