import type { DueState } from '../due/deadlines';
import type { RequestNews } from '../accepting/requests';
import type { MendAction, PageDraft } from '../assigning/dead-pages';
import type { InterchangeFigures } from '../acknowledgements/counts';
import type { BatchDraft } from '../assigning/drafts';
import type { CountedLetter } from '../messages/deaths';
import type { Upload } from '../payloads/payloads';
import { LuaScript, type LuaList, type Nothing } from '../scripting/script';
import type { Holdings } from './holdings';
import type { SessionLimits } from './sessions';

type Counters<Name extends string> = Partial<Record<Name, number>>;

export type RouteCounter =
  | 'messages'
  | 'items'
  | 'dropped'
  | 'duplicates'
  | 'dead'
  | 'deadEver'
  | 'inFlight'
  | 'residentBytes'
  | 'unassignedBulks'
  | 'splitMs'
  | `${'unsplit' | 'unassigned' | 'sealed'}${'Items' | 'Bytes'}`;

type DestinationCounter =
  | 'pending'
  | 'delivered'
  | 'held'
  | 'batches'
  | 'dead'
  | 'cancelled'
  | 'discarded'
  | 'sending'
  | 'due'
  | 'failures'
  | 'sealedItems'
  | 'sealedBytes'
  | 'heldBatches'
  | 'failingSinceMs'
  | 'nextMs'
  | 'blockedUntilMs'
  | 'probeAtMs';

export interface DestinationFigures extends Counters<DestinationCounter> {
  error?: string;
  failing?: string;
  outage?: boolean;
  isProbed?: boolean;
  interchanges?: InterchangeFigures;
  oldestClaim?: { atMs: number; bytes: number };
}

export interface Figures {
  route: Counters<RouteCounter>;
  destinations: Record<string, DestinationFigures | undefined>;
  holdings: Holdings;
  openBatches: number;
  heldBatches: number;
  problems: LuaList<string>;
  parked: LuaList<string>;
  oldestMs?: number;
  unassignedMs?: number;
  sealedMs?: number;
  due?: DueState;
  now: number;
}

export interface Gauge {
  now: number;
  purgedStamp?: string;
  flushMs?: number;
  oldestUnassignedMs?: number;
  oldestOpenMs?: number;
}

export interface LetterMend {
  token: string;
  action: MendAction;
  first?: string;
  letters: { order: number; cause: string; also: number; blob?: string; counted: CountedLetter }[];
  retry?: { entries: number; label: string };
  upload?: Upload;
  restored?: PageDraft;
}

export interface Ending {
  id: string;
  left: number;
  releases: Record<string, number>;
  paged: boolean;
  /** By blob, its rows that have no outcome. */
  rows: Record<string, number>;
  deliveries: string[];
  chains: string[];
  requests: RequestNews[];
}

interface Missed {
  missed: LuaList<string>;
}

export const status = new LuaScript<Nothing, Figures>(__dirname, 'status');

export const gauge = new LuaScript<Nothing, Gauge>(__dirname, 'gauge');

export const control = new LuaScript<
  { action: 'flush' | 'hurry' | 'retry'; token?: string; isRecorded?: boolean },
  { more?: boolean }
>(__dirname, 'control');

/** Whether each destination is paused. */
export type Pauses = Record<string, boolean>;

export const setPaused = new LuaScript<
  { token: string; paused: boolean; destinations: string[]; destination?: string },
  Nothing
>(__dirname, 'set-paused');

export const notePauses = new LuaScript<{ applied: Pauses }, { unapplied: Pauses }>(__dirname, 'note-pauses');

export const readBatches = new LuaScript<{ ids: string[] }, { groups: Record<string, string | undefined> }>(
  __dirname,
  'read-batches',
);

export const mendBatches = new LuaScript<
  {
    token: string;
    action: 'retried' | 'skipped';
    ids: string[];
    failing?: boolean;
    waiting?: boolean;
    member?: number;
  },
  Missed
>(__dirname, 'mend-batches');

export const findLetters = new LuaScript<{ keys: string[] }, { orders: LuaList<string> }>(__dirname, 'find-letters');

export const countLetters = new LuaScript<{ cause?: string }, { total: number; pages: number }>(
  __dirname,
  'count-letters',
);

export const mendDead = new LuaScript<LetterMend, { stale?: true; intake?: string }>(__dirname, 'mend-dead');

export const replay = new LuaScript<
  {
    token: string;
    of: string;
    member?: number;
    place?: number;
    draft: BatchDraft & { pages?: string[] };
    resends?: { id: string; version: number; places?: string };
  },
  { gone?: true; changed?: true }
>(__dirname, 'replay');

export const discardBatches = new LuaScript<
  { token: string; destination: string; batches: Ending[] },
  { served: true } | { served?: undefined; items: number }
>(__dirname, 'discard-batches');

export const discardRoute = new LuaScript<{ cursor?: string; last?: true }, { served?: true; cursor?: string }>(
  __dirname,
  'discard-route',
);

export const keepSession = new LuaScript<
  SessionLimits & { id: string; owner: string; isNew: boolean },
  { kept: boolean }
>(__dirname, 'keep-session');

export const reviewProblems = new LuaScript<
  { own: string[]; silenceMs?: number; subjects?: string[] },
  { ended: LuaList<string> }
>(__dirname, 'review-problems');

export const setProblem = new LuaScript<
  { field: string; subject: string; step: string; error?: string; since?: string },
  Nothing
>(__dirname, 'set-problem');
