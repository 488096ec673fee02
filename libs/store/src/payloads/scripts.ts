import { LuaScript, type LuaList, type Nothing } from '../scripting/script';
import type { Purged } from './history';
import type { Limits } from './limits';

export const upload = new LuaScript<{ blob: string; offset: number; limits: Limits }, { stored: boolean }>(
  __dirname,
  'upload',
);

export const spilled = new LuaScript<{ blob: string }, Nothing>(__dirname, 'spilled');

export const forgetLetters = new LuaScript<{ pages: { number: number; keys: string[] }[] }, Nothing>(
  __dirname,
  'forget-letters',
);

export const purge = new LuaScript<
  {
    payloadMs: number;
    traceMs: number;
    eventsMs: number;
    diskBytes: number;
    payloadsUntilMs?: number;
    tracesUntilMs?: number;
  },
  Omit<Purged, 'trash' | 'usedBytes'> & {
    trash: LuaList<string>;
    mendedPages: LuaList<string>;
    interchanges: LuaList<string>;
  }
>(__dirname, 'purge');
