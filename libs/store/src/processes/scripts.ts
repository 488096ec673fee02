import { LuaScript } from '../scripting/script';

export const reportProcess = new LuaScript<
  { id: string; description: string; revision: number; digest: string; salt: string; leaves?: true; silenceMs: number },
  { now: number; version: string; reloadMs?: number }
>(__dirname, 'report-process');

interface Report {
  sinceMs: number;
  seenMs: number;
  left?: true;
  revision?: number;
  version?: string;
  versionMs?: number;
  description?: string;
}

export const readProcesses = new LuaScript<
  { known: Record<string, number> },
  { now: number; reports: Record<string, Report> }
>(__dirname, 'read-processes');

export const requestReload = new LuaScript<Record<string, never>, { reloadMs: number }>(__dirname, 'request-reload');
