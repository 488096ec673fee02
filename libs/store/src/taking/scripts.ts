import type { Limits } from '../payloads/limits';
import type { Upload } from '../payloads/payloads';
import { LuaScript, type LuaList, type Nothing } from '../scripting/script';
import type { MailboxTask, Taken, TakenFrom } from './taking';

export interface FileVersions {
  paths: string[];
  versions: string[];
}

export const lead = new LuaScript<{ poller: string; resign?: true }, { leads?: boolean; tasks?: LuaList<MailboxTask> }>(
  __dirname,
  'lead',
);

export const takeFiles = new LuaScript<
  TakenFrom & FileVersions & { ceiling: number; shared: boolean; replaced: boolean; limits: Limits },
  Omit<Taken, 'files'> & { taken: LuaList<number> }
>(__dirname, 'take-files');

export const keepCopy = new LuaScript<
  TakenFrom & { intake: string; place: string; entry: string; upload: Upload },
  Nothing
>(__dirname, 'keep-copy');

export const offerFiles = new LuaScript<
  { intake: string; missed: FileVersions; copies: number; label: string },
  Nothing
>(__dirname, 'offer-files');

export const finishFiles = new LuaScript<{ intake: string; forget: FileVersions; archivedAs?: string }, Nothing>(
  __dirname,
  'finish-files',
);
