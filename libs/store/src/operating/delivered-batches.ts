import { listOf, LuaScript, type LuaList } from '../scripting/script';
import { readRecords, type BatchRecord, type SealedRecord } from './batches';
import { cursorParts, type Page, type Paging, type RouteAdmin } from './route-admin';

const readDelivered = new LuaScript<
  { destinations?: string[]; fromMs: number; toMs: number; most: number },
  { entries: LuaList<string> }
>(__dirname, 'read-delivered');

/** A group has up to 100 batches, so a page seldom needs all the records that are listed for it. */
const RECORDS_AT_ONCE = 20;
const END_OF_TIME_MS = 10 ** 14 - 1;

/** `from` is included and `to` is not. Both are in milliseconds. */
export interface DeliveredFilter {
  destination?: string;
  from?: number;
  to?: number;
}

/** Of `delivered:<destination>`. Its `name` is a batch's id, or a group's with a dot and the number of one of its turns. */
interface Entry {
  name: string;
  atMs: number;
}

function newestFirst(a: Entry, b: Entry): number {
  return b.atMs - a.atMs || (a.name < b.name ? 1 : a.name > b.name ? -1 : 0);
}

/** Up to `most` entries, from `start` on. */
async function entriesFrom({ routeKeys }: RouteAdmin, filter: DeliveredFilter, start: Entry | undefined, most: number) {
  const { destination, from = 0, to = END_OF_TIME_MS } = filter;
  const read = await routeKeys.run(readDelivered, {
    destinations: destination === undefined ? undefined : [destination],
    fromMs: Math.min(from, END_OF_TIME_MS),
    toMs: Math.min(to - 1, start?.atMs ?? Infinity, END_OF_TIME_MS),
    most,
  });
  return listOf(read.entries)
    .flatMap((name, at, flat): Entry | [] => (at % 2 ? [] : { name, atMs: Number(flat[at + 1]) }))
    .filter((entry) => !start || newestFirst(start, entry) <= 0)
    .sort(newestFirst)
    .slice(0, most);
}

/** The finished batches and runs that have delivered any item, newest first. */
export async function listDelivered(
  admin: RouteAdmin,
  filter: DeliveredFilter,
  { next, limit }: Paging,
): Promise<Page<SealedRecord>> {
  const [atMs, name, passed = '0'] = cursorParts(next, /^(\d{1,14})~([^~]+)~(\d{1,3})$/);
  const start = name === undefined ? undefined : { name, atMs: Number(atMs) };
  const listed = await entriesFrom(admin, filter, start, limit + 1);
  const records = new Map<string, (BatchRecord | undefined)[]>();
  const idOf = (entry: Entry) => entry.name.replace(/\.\d+$/, '');

  const entries: SealedRecord[] = [];
  for (const [at, entry] of listed.entries()) {
    const cursor = (place: number) => `${entry.atMs}~${entry.name}~${place}`;
    if (at === limit) return { entries, next: cursor(0) };
    if (!records.has(idOf(entry))) {
      const ids = [...new Set(listed.slice(at, at + RECORDS_AT_ONCE).map(idOf))];
      for (const [step, found] of (await readRecords(admin, ids)).entries()) records.set(ids[step] as string, found);
    }
    const turn = entry.name === idOf(entry) ? undefined : Number(entry.name.slice(idOf(entry).length + 1));
    const own = (records.get(idOf(entry)) ?? []).filter(
      (record): record is SealedRecord => !!record?.stored && record.group?.turn === turn,
    );
    for (const [place, record] of own.reverse().entries()) {
      if (entry.name === name && place < Number(passed)) continue;
      if (entries.length === limit) return { entries, next: cursor(place) };
      entries.push(record);
    }
  }
  return { entries };
}
