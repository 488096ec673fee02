import { indexKey } from '../assigning/drafts';
import { cursorParts, type Page, type Paging } from './route-admin';
import type { TraceReader } from './trace-reader';

/** The items that have a value under an index, newest first. */
export async function searchIndex(
  traces: TraceReader,
  name: string,
  value: string,
  { next, limit }: Paging,
): Promise<Page<{ id: string; receivedAt: string }>> {
  const { routeKeys, route } = traces.admin;
  const key = indexKey(name, value);
  const [from = '~', passed = '0'] = cursorParts(next, /^([0-9a-z]{10}-\d{1,9})-(\d{1,9})$/);
  const range = [`[${key}${from}`, `[${key}`, 'BYLEX', 'REV', 'LIMIT', 0, limit + 1];
  const suffixes = (await routeKeys.command<string[]>('zrange', 'index', range)).map((member) =>
    member.slice(key.length),
  );

  // An item that was retried is in several bulks.
  const found = new Map<string, { id: string; receivedAt: string }>();
  const page = (next?: string) => ({ entries: [...found.values()], next });
  let read = 0;
  for await (const [at, bulk] of traces.unpack(suffixes.slice(0, limit).map((suffix) => `${route.name}-k${suffix}`))) {
    const suffix = suffixes[at] as string;
    read++;
    if (!bulk) continue;
    const hits = bulk.contents.index.filter((entry) => entry[2] === value && entry[1] === name).reverse();
    for (let hit = suffix === from ? Number(passed) : 0; hit < hits.length; hit++) {
      if (found.size === limit) return page(`${suffix}-${hit}`);
      const { id, message } = traces.origin(bulk, hits[hit]?.[0] as number);
      found.set(id, { id, receivedAt: message.receivedAt });
    }
  }
  return page(suffixes[read] && `${suffixes[read]}-0`);
}
