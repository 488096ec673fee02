import type { DeadDetails } from '#batching';
import { isItemId } from '#core';
import type { Desk, Page, Paging } from './desk';

/** As `assigning/include/dead-letters.lua` keeps it. */
interface StoredLetter {
  cause: string;
  details: string;
  destinations?: string[];
  atMs: number;
  order: number;
}

export interface Letter extends Omit<StoredLetter, 'details'> {
  id: string;
  details: DeadDetails;
}

/** What an operator did with a dead letter. A retry is message number `message` of `intake`. */
export interface Mend<Kept = Letter> {
  action: 'retried' | 'corrected' | 'restored' | 'discarded';
  atMs: number;
  letter: Kept;
  intake?: string;
  message?: number;
}

/** The deaths of a message or item: those that were mended, oldest first, and the one that still stands. */
export interface Deaths {
  mends: Mend[];
  letter?: Letter;
}

function letterOf(id: string, stored: StoredLetter): Letter {
  return { ...stored, id, details: JSON.parse(stored.details) as DeadDetails };
}

export async function readLetters(desk: Desk, ids: string[]): Promise<(Letter | undefined)[]> {
  if (ids.length === 0) return [];
  const texts = await desk.onKeys<(string | null)[]>(
    'mget',
    ids.map((id) => `dead:${id}`),
  );
  return texts.map((text, at) => (text ? letterOf(ids[at] as string, JSON.parse(text) as StoredLetter) : undefined));
}

function deathsOf(id: string, dead?: string | null, mended?: string | null): Deaths {
  return {
    letter: dead ? letterOf(id, JSON.parse(dead) as StoredLetter) : undefined,
    mends: (JSON.parse(mended ?? '[]') as Mend<StoredLetter>[]).map((mend) => ({
      ...mend,
      letter: letterOf(id, mend.letter),
    })),
  };
}

export async function readDeathsOfEach(desk: Desk, ids: string[]): Promise<Deaths[]> {
  const texts = await desk.onKeys<(string | null)[]>(
    'mget',
    ids.flatMap((id) => [`dead:${id}`, `mended:${id}`]),
  );
  return ids.map((id, at) => deathsOf(id, texts[2 * at], texts[2 * at + 1]));
}

export async function readDeaths(desk: Desk, id: string): Promise<Deaths> {
  return (await readDeathsOfEach(desk, [id]))[0] as Deaths;
}

export function allLetters({ mends, letter }: Deaths): Letter[] {
  return [...mends.map((mend) => mend.letter), ...(letter ? [letter] : [])];
}

export function deadListKey(cause: string | undefined): string {
  return cause === undefined ? 'dead' : `dead-by-cause:${cause}`;
}

/** `total` counts the letters up to `asOf`, which is the `order` of the latest, so an action can be kept to those. */
export async function listLetters(
  desk: Desk,
  cause: string | undefined,
  paging: Paging,
): Promise<Page<Letter> & { total: number; asOf: number }> {
  const key = deadListKey(cause);
  const { entries, next } = await desk.page(key, paging);
  const { deadEver: asOf } = await desk.gauge();
  const total = await desk.space.command<number>('zcount', key, ['-inf', asOf]);
  const letters = await readLetters(
    desk,
    entries.map(([id]) => id),
  );
  return { entries: letters.filter((letter) => letter !== undefined), next, total, asOf };
}

export async function listCauses(desk: Desk, paging: Paging): Promise<Page<{ cause: string; count: number }>> {
  const { entries, next } = await desk.page('dead-causes', paging, 'falling');
  return { entries: entries.map(([cause, count]) => ({ cause, count })), next };
}

/** Why a retry could only fail or lose it, unless it comes with a correction. */
export function whyUnretryable({ id, details: { content, form, stage, rendering } }: Letter): string | undefined {
  const remedy = 'Correct it, or discard it and have what is missing sent again.';
  if (!content) return `Its content was not kept: the file had gone, or was too large for the store. ${remedy}`;
  if (content[2] === 0 && stage === 'read' && isItemId(id))
    return `Its content was not kept, because the item was over a limit. ${remedy}`;
  return form === 'output' && !rendering
    ? 'Only its rendered output was kept. Correct it with the item as JSON.'
    : undefined;
}
