import { LuaScript, type Nothing } from '../scripting/script';

export const reportProcess = new LuaScript<
  { id: string; description: string; leaves?: true; silenceMs: number },
  Nothing
>(__dirname, 'report-process');

export const readProcesses = new LuaScript<
  { known: string[] },
  { now: number; reports: Record<string, { sinceMs: number; seenMs: number; left?: true; description?: string }> }
>(__dirname, 'read-processes');
