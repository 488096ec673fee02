import { isItemId, parseId } from '#core';
import { PAGE_LETTERS, readDeadPage, type PageRecord } from '../assigning/dead-pages';
import { finalLetter, letterAt, readDeaths, type Letter } from '../operating/dead-letters';
import type { RouteAdmin } from '../operating/route-admin';
import { IntakeDeaths } from './deaths';

/** How many pages one call looks at, and how many of those it unpacks. */
const MOST_PAGES = 400;
const MOST_UNPACKED = 16 * PAGE_LETTERS;
const PAGES_AT_ONCE = 25;

export interface DeadItem {
  letter: Letter;
  discarded?: true;
}

/** The places on a page whose letters are dead or discarded. */
function deadPlaces({ fates, mends = [] }: PageRecord): Map<number, boolean> {
  const discarded = new Set(mends.flatMap(({ action, places }) => (action === 'discarded' ? places : [])));
  const places = [...fates].flatMap((fate, place) => (fate === '.' || discarded.has(place) ? place : []));
  return new Map(places.map((place) => [place, discarded.has(place)]));
}

/**
 * Up to `most` items of a message that are dead or discarded: its first, and then the others in the order of their deaths.
 * `from` and `next` count letters in the message's own pages, after 0 for the first item.
 */
export async function deadItemsOf(
  admin: RouteAdmin,
  message: string,
  from: number,
  most: number,
): Promise<{ items: DeadItem[]; next?: number }> {
  const { routeKeys } = admin;
  const { stamp, place = 0 } = parseId(message) ?? {};
  const [items, firstId] = [[] as DeadItem[], `${message}.1`];
  const first = from === 0 && finalLetter(await readDeaths(admin, firstId));
  if (first) items.push(first);

  const passed = Math.max(0, from - 1);
  const firstPage = Math.floor(passed / PAGE_LETTERS);
  const range = [place, place, 'BYSCORE', 'LIMIT', firstPage, MOST_PAGES + 1];
  const numbers = (await routeKeys.command<string[]>('zrange', `dead-pages-of:${stamp}`, range)).map((one) =>
    parseInt(one),
  );
  const cursorAt = (page: number, letter = 0) => 1 + (firstPage + page) * PAGE_LETTERS + letter;
  let [records, unpacked] = [[] as (string | null)[], 0];
  for (const [at, number] of numbers.entries()) {
    if (at === MOST_PAGES || unpacked >= MOST_UNPACKED) return { items, next: cursorAt(at) };
    if (at % PAGES_AT_ONCE === 0)
      records = await admin.onKeys(
        'mget',
        numbers.slice(at, at + PAGES_AT_ONCE).map((one) => `dead-page:${one}`),
      );
    const record = records[at % PAGES_AT_ONCE];
    const page =
      record && deadPlaces(JSON.parse(record) as PageRecord).size > 0 && (await readDeadPage(routeKeys, number));
    if (!page) continue;
    unpacked += page.letters.length;
    for (const [letterPlace, isDiscarded] of deadPlaces(page)) {
      const letter = letterAt(page, letterPlace);
      const isOwn = letter.details.message.id === message && isItemId(letter.id) && letter.id !== firstId;
      if (!isOwn || cursorAt(at, letterPlace) < from) continue;
      if (items.length === most) return { items, next: cursorAt(at, letterPlace) };
      items.push({ letter, discarded: isDiscarded || undefined });
    }
  }
  return { items };
}

/** How many `deadItemsOf` gives in all. */
export async function countItemLetters({ routeKeys }: RouteAdmin, message: string): Promise<number> {
  const { stamp = '', place = 0 } = parseId(message) ?? {};
  const deaths = await IntakeDeaths.read(routeKeys, stamp);
  return deaths.letters(place) - (deaths.isUnreadable(place) ? 1 : 0);
}
