import type { RequestNews } from '../accepting/requests';
import type { Pace } from '../payloads/limits';
import { LuaScript, type LuaList } from '../scripting/script';
import type { PageDraft } from './dead-pages';
import type { BatchDraft } from './drafts';
import type { GroupDraft } from './groups';

export interface PlanInput {
  version: string;
  stamp: string;
  now: number;
  flushMs?: number;
  bulk?: { id: string; intake: string; line: string; splitMs: number };
  score?: number;
  /** By destination, the jobs that wait for a worker. */
  due: Record<string, number>;
  /** By `dedupe` key, the destinations that lack its item, with commas between them. */
  seen?: Record<string, string>;
  /** All the names of each destination that has been renamed, oldest first. */
  histories?: string[][];
  /** By destination, the newer name under which the bulk's rows for it are to be batched. */
  successors?: Record<string, string>;
  cancelled: LuaList<string>;
  room?: number;
  noRoomForMs?: number;
  nextDeadlineMs?: number;
}

export interface AssignedBulk {
  id: string;
  intake: string;
  blob?: string;
  items: number;
  dropped: number;
  duplicates: number;
  dead: PageDraft[];
  seen: string[];
  seenUntilMs: number;
  partly: { key: string; lacking?: string[]; reached?: string[] }[];
  index: string[];
  /** The JSON of `BulkCounts`, for a large one. */
  counts?: string;
  suffix: string;
}

export interface Plan {
  version: string;
  stamp: string;
  /** `batches` has slots and texts in turn. */
  open: { openedMs: number; checkMs?: number; message?: string; isNew: boolean; batches: string[] }[];
  closed: { message?: string; slots: string[] }[];
  pages: { id: string; ranges: string }[];
  sealed: (BatchDraft | GroupDraft)[];
  voided: { id: string; destination: string; head: string }[];
  counts: Record<string, { open: number; cancelled: number; seqs: number }>;
  layouts: Record<string, string>;
  releases: Record<string, number>;
  requests: RequestNews[];
  bulk?: AssignedBulk & { line: string; splitMs: number };
}

export const look = new LuaScript<
  { job?: string; destinations: string[]; reply?: Pace; slots?: string[]; histories?: string[][] },
  PlanInput
>(__dirname, 'look');

export const seenKeys = new LuaScript<{ keys: string[] }, { seen: Record<string, string> }>(__dirname, 'seen-keys');

export const assign = new LuaScript<
  Plan,
  { stale: true } | { stale?: undefined; more?: true; nextDeadlineMs?: number; now: number }
>(__dirname, 'assign');
