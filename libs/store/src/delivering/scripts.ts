import type { Destination } from '#config';
import type { NameEntry } from '#connectors';
import type { PageDraft } from '../assigning/dead-pages';
import type { Pace } from '../payloads/limits';
import type { Upload } from '../payloads/payloads';
import { LuaScript, type LuaList, type Nothing } from '../scripting/script';
import type { NumbersWanted } from './control-numbers';
import type { AfterTurn, GroupSettlement, NextStep, Settlement } from './delivering';

interface Call {
  job: string;
  token: string;
  call: number;
  pace: Pace;
}

export interface Claiming extends Call {
  retry: Destination['retry'];
  chance: number;
  addedMs: number;
  failures: number;
  /** Destinations whose items go first. */
  formers?: string[];
}

export type SettlementInput = Omit<Settlement, 'letters' | 'deadContent' | 'files'> & {
  files?: string;
  letters?: PageDraft[];
  blobs?: Upload[];
};

export interface GroupInput extends Pick<GroupSettlement, 'fates' | 'leaving' | 'finishedChains'> {
  delivered?: Omit<NonNullable<GroupSettlement['delivered']>, 'outcomes'> & { outcomes: number };
  settlements: SettlementInput[];
}

export interface StepOutput {
  state: NextStep['state'];
  cancelled?: true;
  single?: true;
  idle?: true;
  waitMs?: number;
  error?: string;
  probes?: number;
  recovered?: true;
}

export const claimBatch = new LuaScript<Claiming & { onlySkip?: true }, StepOutput>(__dirname, 'claim-batch');

export const settleBatch = new LuaScript<
  Claiming & { after: AfterTurn; sentMs?: number } & ({ settlement: SettlementInput } | { group: GroupInput }),
  StepOutput
>(__dirname, 'settle-batch');

export const noteDeparture = new LuaScript<Call & { sentMs: number }, Nothing>(__dirname, 'note-departure');

export const journal = new LuaScript<
  { token: string; batch: string; entries: { delivery: string; staged?: string; witness?: string }[] },
  { fenced?: true }
>(__dirname, 'journal');

export const fileNames = new LuaScript<{ entries: NameEntry[]; release?: true }, { ahead?: LuaList<LuaList<string>> }>(
  __dirname,
  'file-names',
);

export const controlNumbers = new LuaScript<
  { take: NumbersWanted } | { raise: [series: string, last: number][] },
  { first?: number }
>(__dirname, 'control-numbers');

export const numberBatch = new LuaScript<{ id: string; control: number }, { control: number }>(
  __dirname,
  'number-batch',
);

export const keepOutput = new LuaScript<
  { delivery: string; owner: string; upload?: Upload },
  { kept?: { blob: string; bytes: number } }
>(__dirname, 'keep-output');
