import { LuaScript } from '../scripting/script';

export const recordHistory = new LuaScript<{ minutes: number; hours: number; removedItems: number }, { now: number }>(
  __dirname,
  'record-history',
);
