import type { RequestState } from '#connectors';
import type { Limits, Pace } from '../payloads/limits';
import { LuaScript, type LuaList } from '../scripting/script';
import type { Acceptance, ReplySettings } from './group-writer';

export interface AcceptInput {
  writer: string;
  call: number;
  line: string;
  source: string;
  count: number;
  bytes: number;
  lastBytes: number;
  limits: Limits;
  paces: Pace[];
  lingerMs: number;
  keys: { at: number; first: number; key: string; digest?: string }[];
  names: { at: number; name: string }[];
  reply?: ReplySettings;
  cursor?: { from?: string; to: string };
}

export const accept = new LuaScript<
  AcceptInput,
  { intake: string; first: number } | Exclude<Acceptance, { idOf: unknown }>
>(__dirname, 'accept');

export const abandon = new LuaScript<{ ids: string[] }, { requests: LuaList<RequestState> }>(__dirname, 'abandon');
