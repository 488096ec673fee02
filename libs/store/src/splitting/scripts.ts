import type { Limits } from '../payloads/limits';
import type { Upload } from '../payloads/payloads';
import { LuaScript } from '../scripting/script';
import type { Intake } from './intakes';
import type { Pressure, Progress, Release } from './splitting';

interface Claiming {
  job: string;
  token: string;
}

export interface BulkInput {
  ordinal: number;
  items: number;
  bytes: number;
  start: string;
  blobs: Upload[];
  slots: string;
  dedupe: string;
  continued?: string;
  unreadable: number[];
}

export const claimIntake = new LuaScript<
  Claiming & { concurrency: number; shared: boolean; limits: Limits },
  | { mark: string; intake: Intake; pressure: Pressure }
  | { intake?: undefined; done?: true; behind?: true; waitMs?: number }
>(__dirname, 'claim-intake');

export const putBulk = new LuaScript<
  Claiming & Omit<Progress, 'bulk' | 'uploads'> & { call: number; limits: Limits; bulk?: BulkInput },
  { fenced: true } | (Pressure & { fenced?: undefined })
>(__dirname, 'put-bulk');

export const releaseIntake = new LuaScript<Claiming & Release, { behind?: true }>(__dirname, 'release-intake');
