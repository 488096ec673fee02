import { randomUUID } from 'node:crypto';
import { blobsOfOriginals, type BatchHead, type DeadLetter } from '#batching';
import type { Destination } from '#config';
import type { Journal } from '#connectors';
import { deadDraft, type BatchDraft } from './drafts';
import type { Member, MemberOutcome } from './groups';
import type { JobInHand } from './job-worker';
import { journalOf } from './journal';
import { paceOf } from './limits';
import type { RequestNews } from './requests';
import type { RouteStore } from './route-store';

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
  /** Of the items that have no outcome yet. */
  bytesLeft: number;
  /** What its latest attempt failed with. */
  error?: string;
  /** When it may next be tried. */
  notBeforeMs?: number;
  /** Its destination and key, while it has a place in their order. */
  chain?: string;
  /** The chains in which it waits behind another. */
  blocked?: Record<string, true>;
  /** What replaced it. */
  children?: string[];
  /** Each `text` is a `BatchEvent`. */
  events?: { atMs: number; text: string }[];
  /** What operators did. A replay has the new `batch`, and a `place` if it was of one item of a run. */
  actions?: {
    atMs: number;
    event: 'retried' | 'skipped' | 'replayed' | 'discarded';
    batch?: string;
    place?: number;
    /** In a group, the batch that it concerns. */
    member?: number;
  }[];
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
  step: 'finish' | 'continue' | 'retry' | 'hold';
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

/** What a turn has done to a group. See `lua/settle-batch.lua`. */
export interface GroupSettlement {
  fates: string;
  delivered?: {
    items: number;
    bytes: number;
    releases: Record<string, number>;
    parcels: string[];
    outcomes: MemberOutcome[];
  };
  /** The batches that get a record of their own, and what came of those of them that were tried. */
  leaving: BatchDraft[];
  settlements: Settlement[];
  finishedChains: string[];
  sentMs?: number;
}

/** The worker may send. `lua/include/claims.lua` describes it. */
export interface Grant extends Omit<Claimed, 'head'> {
  state: 'send';
  single?: true;
  idle?: true;
  /** With the first grant of a group. */
  members?: Member[];
}

/** What a worker is to do next. `probes` counts those that have failed in the present outage. */
export type NextStep = { probes?: number; recovered?: true } & (
  | Grant
  | { state: 'done' | 'fenced'; stored?: StoredBatch }
  | { state: 'behind' | 'held' | 'waiting'; stored: StoredBatch }
  | { state: 'limited' | 'delayed' | 'outage'; stored: StoredBatch; waitMs: number; error?: string }
);

/** What becomes of a claim after a turn: it is renewed, renewed unless other jobs wait, given up, or kept as it is. */
export type AfterTurn = 'claim' | 'yield' | 'release' | 'keep';

function settlementInput(
  { letters, deadContent: content, ...settlement }: Settlement,
  attach: (Buffer | string)[],
): object {
  const blob = content && {
    id: content.blob,
    bytes: content.bytes.length,
    refs: content.letters,
    holds: letters && blobsOfOriginals(letters.map(({ details }) => details)),
    attachment: attach.push(content.bytes),
  };
  return { ...settlement, letters: letters?.map(deadDraft), blobs: blob && [blob] };
}

/** A delivery worker's hold on one batch or group, turn after turn. Its calls are made one at a time. */
export class BatchClaim {
  readonly journal: Journal;
  private readonly token = randomUUID();
  private call = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
    private readonly job: Pick<JobInHand, 'id'> & Partial<JobInHand>,
  ) {
    this.journal = journalOf(store.space, this.token, job.id);
  }

  /** With `onlySkip`, it takes nothing but a skipped batch that no other worker has. */
  begin(onlySkip?: true): Promise<NextStep> {
    return this.run('claim-batch', { call: ++this.call, onlySkip });
  }

  settle(settlement: Settlement, after: AfterTurn): Promise<NextStep> {
    const attach: (Buffer | string)[] = [];
    const input = {
      call: this.call++,
      after,
      sentMs: settlement.sentMs,
      settlement: settlementInput(settlement, attach),
    };
    return this.run('settle-batch', input, attach);
  }

  settleGroup({ delivered, settlements, sentMs, ...rest }: GroupSettlement, after: AfterTurn): Promise<NextStep> {
    const attach: (Buffer | string)[] = [];
    const group = {
      ...rest,
      delivered: delivered && { ...delivered, outcomes: attach.push(JSON.stringify(delivered.outcomes)) },
      settlements: settlements.map((settlement) => settlementInput(settlement, attach)),
    };
    return this.run('settle-batch', { call: this.call++, after, sentMs, group }, attach);
  }

  /** For a call under a rate that has left, so long after its claim, and is not answered yet. */
  async noteDeparture(sentMs: number): Promise<void> {
    const { token, call, job } = this;
    await this.store.space.run('note-departure', { job: job.id, token, call, pace: paceOf(this.destination), sentMs });
  }

  private async run(script: string, own: object, attach?: (Buffer | string)[]): Promise<NextStep> {
    const { token, destination, job } = this;
    const input = {
      job: job.id,
      token,
      pace: paceOf(destination),
      retry: destination.retry,
      chance: Math.random(),
      addedMs: job.timestamp ?? 0,
      failures: job.attemptsMade ?? 0,
      ...own,
    };
    const askedMs = performance.now();
    const [reply, [record, members]] = await this.store.space.runForAttachments<object>(script, input, {
      attach,
      durable: true,
    });
    const parsed = (text?: string): unknown => (text ? JSON.parse(text) : undefined);
    return { ...reply, askedMs, stored: parsed(record), members: parsed(members) } as NextStep;
  }
}
