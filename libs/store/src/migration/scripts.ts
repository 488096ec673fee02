import { LuaScript, type LuaList } from '../scripting/script';

export const migrate = new LuaScript<
  { migrator: string; finish?: boolean },
  { next: 'step' | 'wait' | 'finish' | 'nothing'; paused?: true; destinations?: LuaList<string> }
>(__dirname, 'migrate');
