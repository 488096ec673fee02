import { packJson, unpackJson, type DeadLetter } from '#batching';
import { shortHash } from '#core';
import { countedLetter, type CountedLetter } from '../messages/deaths';
import type { RouteKeys } from '../scripting/route-keys';

// Pages of dead letters, as `include/dead-letters.lua` describes them.

export const PAGE_LETTERS = 512;
/** The compression level. The dead letters of a page are much alike, and are kept for a long time. */
export const LETTERS_LEVEL = 6;

/** `atMs` is there if it died before its page was made. */
export type PagedLetter = DeadLetter & { atMs?: number };

export interface PageDraft {
  /** The place of its text among the call's attachments. */
  text: number;
  causes: string[];
  letters: {
    key: string;
    cause: number;
    blob?: string;
    destinations?: string[];
    dedupe?: string;
    counted: CountedLetter;
  }[];
}

export type MendAction = 'retried' | 'corrected' | 'restored' | 'discarded';

export interface PageRecord {
  atMs: number;
  /** A character for each letter: `.` dead, `m` mended, `x` its item was dead already. */
  fates: string;
  also?: Record<number, string[]>;
  mends?: { actor?: string; action: MendAction; atMs: number; places: number[]; intake?: string; first?: number }[];
}

export interface DeadPage extends PageRecord {
  number: number;
  letters: PagedLetter[];
}

/** Of an id, in the table `dead-ids`. */
export const letterKey = (id: string): string => shortHash(id, 12);

/** For up to `PAGE_LETTERS`. Adds to `attach`. */
export function pageDraft(letters: PagedLetter[], attach: (Buffer | string)[]): PageDraft {
  const causes = [...new Set(letters.map(({ cause }) => cause))];
  return {
    text: attach.push(packJson(letters, LETTERS_LEVEL)),
    causes,
    letters: letters.map(({ id, cause, destinations, details: { content, dedupe } }, at) => ({
      key: letterKey(id),
      cause: causes.indexOf(cause) + 1,
      blob: content?.[0],
      destinations,
      dedupe,
      counted: countedLetter(letters[at] as DeadLetter),
    })),
  };
}

export function pageDrafts(letters: DeadLetter[], attach: (Buffer | string)[]): PageDraft[] {
  return Array.from({ length: Math.ceil(letters.length / PAGE_LETTERS) }, (_, at) =>
    pageDraft(letters.slice(at * PAGE_LETTERS, (at + 1) * PAGE_LETTERS), attach),
  );
}

/** Nothing if it is purged. */
export async function readDeadPage(routeKeys: RouteKeys, number: number): Promise<DeadPage | undefined> {
  const [record, text] = await Promise.all([
    routeKeys.read<PageRecord>(`dead-page:${number}`),
    routeKeys.command<Buffer | null>('get', `dead-text:${number}`, [], { binary: true }),
  ]);
  return record && text ? { ...record, number, letters: unpackJson<PagedLetter[]>(text) } : undefined;
}
