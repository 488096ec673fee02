import type { DeadLetter } from '#batching';
import { isItemId } from '#core';
import { letterKey, PAGE_LETTERS, readDeadPage, type DeadPage, type MendAction } from '../assigning/dead-pages';
import { Cache } from '../cache';
import { listOf } from '../scripting/script';
import { cursorParts, type Page, type Paging, type RouteAdmin } from './route-admin';
import * as scripts from './scripts';

const PAGES_AT_ONCE = 8;
/** One page of a list ends early once this many letters, most of them mended, have been unpacked for it. */
const MOST_UNPACKED = 100_000;

export interface Letter extends DeadLetter {
  atMs: number;
  /** Later letters have higher ones. */
  order: number;
  /** How often its destinations have been added to. */
  also: number;
}

/** What an operator did with a dead letter. A retry is message number `message` of `intake`. */
export interface Mend {
  action: MendAction;
  actor?: string;
  atMs: number;
  letter: Letter;
  intake?: string;
  message?: number;
}

/** The deaths of a message or item: those that were mended, oldest first, and the one that still stands. */
export interface Deaths {
  mends: Mend[];
  letter?: Letter;
}

export function letterAt(page: DeadPage, place: number): Letter {
  const { destinations, ...letter } = page.letters[place] as DeadLetter;
  const also = page.also?.[place] ?? [];
  return {
    atMs: page.atMs,
    ...letter,
    destinations: also.includes('*') ? undefined : destinations?.concat(also),
    order: page.number * PAGE_LETTERS + place,
    also: also.length,
  };
}

function mendAt(page: DeadPage, place: number): Mend | undefined {
  const mend = page.mends?.find(({ places }) => places.includes(place));
  if (!mend) return undefined;
  const { action, actor, atMs, intake, first = 0, places } = mend;
  return {
    action,
    actor,
    atMs,
    letter: letterAt(page, place),
    intake,
    message: intake ? first + places.indexOf(place) : undefined,
  };
}

export async function readDeathsOfEach({ routeKeys }: RouteAdmin, ids: string[]): Promise<Deaths[]> {
  const { orders } = await routeKeys.run(scripts.findLetters, { keys: ids.map(letterKey) });
  const pages = new Cache(Infinity, (number) => readDeadPage(routeKeys, Number(number)));
  return Promise.all(
    listOf(orders).map(async (own) => {
      const deaths: Deaths = { mends: [] };
      for (const order of own ? own.split(' ').map(Number) : []) {
        const [page, place] = [await pages.get(String(Math.floor(order / PAGE_LETTERS))), order % PAGE_LETTERS];
        const mend = page && mendAt(page, place);
        if (mend) deaths.mends.push(mend);
        else if (page) deaths.letter = letterAt(page, place);
      }
      return deaths;
    }),
  );
}

export async function readDeaths(admin: RouteAdmin, id: string): Promise<Deaths> {
  return (await readDeathsOfEach(admin, [id]))[0] as Deaths;
}

/** The letter of what is dead, or was discarded. */
export function finalLetter({ mends, letter }: Deaths): { letter: Letter; discarded?: true } | undefined {
  const last = mends.at(-1);
  return letter ? { letter } : last?.action === 'discarded' ? { letter: last.letter, discarded: true } : undefined;
}

export function allLetters({ mends, letter }: Deaths): Letter[] {
  return [...mends.map((mend) => mend.letter), ...(letter ? [letter] : [])];
}

/** How many letters there are, and `asOf`, an `order` that they are within and later ones are past. */
export async function countLetters(
  { routeKeys }: RouteAdmin,
  cause?: string,
): Promise<{ total: number; asOf: number }> {
  const { total, pages } = await routeKeys.run(scripts.countLetters, { cause });
  return { total, asOf: (pages + 1) * PAGE_LETTERS - 1 };
}

/** Up to `most` letters from order `first` on. `next` is where to go on, if there may be more. */
export async function lettersFrom(
  { routeKeys }: RouteAdmin,
  cause: string | undefined,
  first: number,
  most: number,
): Promise<{ letters: Letter[]; next?: number }> {
  const [key, letters] = [cause === undefined ? 'dead-pages' : `dead-pages:${cause}`, [] as Letter[]];
  for (let from = Math.floor(first / PAGE_LETTERS), unpacked = 0; ;) {
    const range = [from, '+inf', 'BYSCORE', 'LIMIT', 0, unpacked === 0 ? 2 : PAGES_AT_ONCE];
    const numbers = (await routeKeys.command<string[]>('zrange', key, range)).map(Number);
    if (numbers.length === 0) return { letters };
    if (unpacked >= MOST_UNPACKED) return { letters, next: from * PAGE_LETTERS };
    for (const page of await Promise.all(numbers.map((number) => readDeadPage(routeKeys, number)))) {
      for (const [place, letter] of page?.letters.entries() ?? []) {
        const order = (page as DeadPage).number * PAGE_LETTERS + place;
        if (order < first || page?.fates[place] !== '.' || (cause !== undefined && letter.cause !== cause)) continue;
        if (letters.length === most) return { letters, next: order };
        letters.push(letterAt(page, place));
      }
      unpacked += page?.letters.length ?? 1;
    }
    from = (numbers.at(-1) as number) + 1;
  }
}

/** `total` counts the letters up to `asOf`, so an action can be kept to those. */
export async function listLetters(
  admin: RouteAdmin,
  cause: string | undefined,
  paging: Paging,
): Promise<Page<Letter> & { total: number; asOf: number }> {
  const [first = '0'] = cursorParts(paging.next, /^(\d{1,15})$/);
  const { letters, next } = await lettersFrom(admin, cause, Number(first), paging.limit);
  return { entries: letters, next: next?.toString(), ...(await countLetters(admin, cause)) };
}

export async function listCauses(admin: RouteAdmin, paging: Paging): Promise<Page<{ cause: string; count: number }>> {
  const { entries, next } = await admin.page('dead-causes', paging, 'falling');
  return { entries: entries.map(([cause, count]) => ({ cause, count })), next };
}

/** Why a retry could only fail or lose it, unless it comes with a correction. */
export function whyUnretryable({ id, details: { content, form, stage, rendering } }: Letter): string | undefined {
  const remedy = 'Correct it, or discard it and have what is missing sent again.';
  if (!content)
    return `Its content was not kept: the file had gone or was too large for the store, or the spill lost it. ${remedy}`;
  if (content[2] === 0 && stage === 'read' && isItemId(id))
    return `Its content was not kept, because the item was over a limit. ${remedy}`;
  return form === 'output' && !rendering
    ? 'Only its rendered output was kept. Correct it with the item as JSON.'
    : undefined;
}

/** The most frequent causes among the dead letters of which no index value could be read. */
export async function unindexedCauses(admin: RouteAdmin, most: number): Promise<{ cause: string; count: number }[]> {
  const { entries } = await admin.page('unindexed-causes', { limit: most }, 'falling');
  return entries.map(([cause, count]) => ({ cause, count }));
}
