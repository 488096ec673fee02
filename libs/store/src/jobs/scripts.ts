import type { Pace } from '../payloads/limits';
import { LuaScript, type LuaList } from '../scripting/script';
import type { DescribedJob } from './jobs';
import type { QueueName } from './queues';

export interface Tick {
  busy: boolean;
  removed: { items: number; bytes: number };
  workers: Partial<Record<QueueName, number>>;
  withWork?: LuaList<QueueName>;
  tasks?: boolean;
  flushing?: boolean;
  unappliedPauses?: Record<string, boolean>;
  skipped?: Record<string, string[]>;
  nextDeadlineMs?: number;
  hasProblems?: true;
  checksJobs?: true;
  grown?: LuaList<string>;
  outages?: Partial<Record<QueueName, boolean>>;
  /** How often the store's clock has been set back. */
  clockSteps?: number;
  now: number;
}

export const tick = new LuaScript<
  { worker: string; present: QueueName[]; queues: QueueName[]; destinations: string[] },
  Tick
>(__dirname, 'tick');

export const describeJobs = new LuaScript<{ queue: QueueName; ids: string[] }, { described: LuaList<DescribedJob> }>(
  __dirname,
  'describe-jobs',
);

export const callRoom = new LuaScript<{ paces: Pace[] }, { room: Record<string, number> }>(__dirname, 'call-room');

export const countWork = new LuaScript<
  { queues: QueueName[] },
  { queues: Partial<Record<QueueName, { jobs: number; workers: number }>> }
>(__dirname, 'count-work');
