import type { BatchHead, DeadLetter } from '#batching';
import type { RequestNews } from '../accepting/requests';
import type { BatchDraft } from '../assigning/drafts';
import type { MemberOutcome } from '../assigning/groups';
import type { Upload } from '../payloads/payloads';

/** A sealed batch as the store keeps it. `assigning/include/batches.lua` describes its life. */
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
  /** A worker has it. In a group, that starts with the batch at place `member`. */
  claim?: { atMs: number; member?: number };
  /** An operator has asked for it to be tried now, or for the batch at place `member` of a group. */
  tryNow?: { member?: number };
  /** Its destination and key, while it has a place in their order. */
  chain?: string;
  /** The chains in which it waits behind another. */
  blocked?: Record<string, true>;
  /** What replaced it. */
  children?: string[];
  /** Each `text` is a `BatchEvent`. `omitted` counts those just before it that are no longer kept. */
  events?: { atMs: number; text: string; omitted?: number }[];
  /** What operators did. A replay has the new `batch`, and a `place` if it was of one item of a run. */
  actions?: {
    atMs: number;
    event: 'retried' | 'skipped' | 'replayed' | 'discarded';
    actor?: string;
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

/** The files that one attempt at a run has delivered, for its items from place `first` on. */
export interface RunFiles {
  first: number;
  names: string[];
}

/** See `include/settle.lua`. */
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
  files?: RunFiles;
  contact?: 'answered' | 'failed';
  error?: string;
  retryAfterMs?: number;
  sentMs?: number;
  refusedAlone?: boolean;
  /** From `eventText`. */
  events?: string[];
  letters?: DeadLetter[];
  /** What the letters point to: a new blob, with its `bytes` unless they are uploaded, and rows of bulks. */
  deadContent?: { upload: Upload; bytes?: Buffer };
  retains?: Record<string, number>;
  requests?: RequestNews[];
  deliveries?: string[];
  /** Those of its `deliveries`, if they were delivered. */
  fileNames?: string[];
  /** The interchanges that await an acknowledgement from now on, each of a run with its place. */
  sent?: { withinMs: number; deliveries: { id: string; place?: number }[] };
}

/** What a turn has done to a group. See `settle-batch.lua`. */
export interface GroupSettlement {
  /** The new state of each batch, as in `StoredGroup`. */
  fates: string;
  delivered?: {
    items: number;
    bytes: number;
    releases: Record<string, number>;
    deliveries: string[];
    fileNames: string[];
    outcomes: MemberOutcome[];
  };
  /** The batches that get a record of their own, and what came of those of them that were tried. */
  leaving: BatchDraft[];
  settlements: Settlement[];
  finishedChains: string[];
  sentMs?: number;
}

/** The worker may send. `include/claims.lua` describes it. */
export interface Grant extends Omit<Claimed, 'head'> {
  state: 'send';
  single?: true;
  idle?: true;
  /** With the first grant of a group: the text of its `Members`. */
  members?: string;
}

/** What a worker is to do next. `probes` counts the trial calls that have failed in the present outage. */
export type NextStep = { probes?: number; recovered?: true } & (
  | Grant
  | { state: 'done' | 'fenced'; stored?: StoredBatch }
  | { state: 'behind' | 'held' | 'waiting'; stored: StoredBatch }
  | { state: 'limited' | 'delayed' | 'outage'; stored: StoredBatch; waitMs: number; error?: string }
);

/** What becomes of a claim after a turn: it is renewed, renewed unless other jobs wait, given up, or kept as it is. */
export type AfterTurn = 'claim' | 'yield' | 'release' | 'keep';
