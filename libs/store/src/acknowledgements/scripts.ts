import { LuaScript, type LuaList, type Nothing } from '../scripting/script';
import type { Outcome } from './outcome';

export const announce = new LuaScript<
  { interchanges: { id: string; destination: string; partner: string; facts: string; blobs: string[] }[] },
  Nothing
>(__dirname, 'announce');

export const enter = new LuaScript<{ entries: { control: string; parties: string; value?: string }[] }, Nothing>(
  __dirname,
  'enter',
);

export const answer = new LuaScript<
  { changes: { id: string; version: number; answers: string; state?: Outcome['state'] }[] },
  { stale: LuaList<string> }
>(__dirname, 'answer');

export const dismiss = new LuaScript<{ token: string; ids: string[] }, { count: number }>(__dirname, 'dismiss');

export const forget = new LuaScript<{ ids: string[] }, Nothing>(__dirname, 'forget');

export const list = new LuaScript<{ lists: string[]; before: string; most: number }, { places: LuaList<string> }>(
  __dirname,
  'list',
);
