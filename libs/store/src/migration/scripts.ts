import type { MendAction, PageDraft } from '../assigning/dead-pages';
import { LuaScript, type LuaList, type Nothing } from '../scripting/script';

export const migrate = new LuaScript<
  { migrator: string; finish?: boolean },
  { next: 'step' | 'wait' | 'finish' | 'nothing'; paused?: true; destinations?: LuaList<string> }
>(__dirname, 'migrate');

export interface MigratedMend {
  action: MendAction;
  atMs: number;
  intake?: string;
  first?: number;
}

export const migrateLetters = new LuaScript<
  { list: 'dead' | 'old-mended'; ids: string[]; page: PageDraft; mends?: MigratedMend[] },
  Nothing
>(__dirname, 'migrate-letters');
