import { parseId, stampTimeMs } from '#core';
import { HttpProblem } from '#http';
import { cursorParts, Refusal, searchIndex, TraceReader, type Paging, type RouteAdmin } from '#store';
import { validated } from './calls';
import { PageQuery, type IndexPage, type SearchPage } from './schemas';
import type { ServedRoutes } from './served-routes';
import { trace } from './traces';
import { iso } from './views';

export async function searchRoute(admin: RouteAdmin, query: Record<string, unknown>): Promise<IndexPage> {
  const names = Object.keys(admin.route.index ?? {});
  const [name, ...others] = Object.keys(query).filter(
    (key) => names.includes(key) || !Object.hasOwn(PageQuery.shape, key),
  );
  const { [name ?? '']: value, ...paging } = query;
  if (name === undefined || others.length > 0 || !names.includes(name) || typeof value !== 'string') {
    const hint = names.length > 0 ? `Its indexes are: ${names.join(', ')}.` : 'It has no "index" in the configuration.';
    throw new HttpProblem(400, `Search ${admin.route.name} by one index, as ?<name>=<value>. ${hint}`);
  }
  const { entries, next } = await searchIndex(
    new TraceReader(admin),
    name,
    value,
    validated(PageQuery, paging, 'query'),
  );
  return { items: entries.map(({ id }) => id), next };
}

async function searchId(served: ServedRoutes, id: string): Promise<SearchPage> {
  if (!parseId(id)) return { entries: [] };
  try {
    const { traces, parsed } = served.tracesOf(id);
    const { kind, route, events } = await trace(traces, id, parsed, { limit: 1 });
    return { entries: [{ id, kind, route, at: events[0]?.at ?? iso(stampTimeMs(parsed.stamp)) }] };
  } catch (error) {
    if (error instanceof Refusal) return { entries: [], note: error.message };
    throw error;
  }
}

/** Goes through the indexes in the configuration's order. The cursor is an index's place in that, and its own cursor. */
export async function searchAll(served: ServedRoutes, text: string, { next, limit }: Paging): Promise<SearchPage> {
  const [first = '0', inner] = cursorParts(next, /^(\d{1,6})(?:\.(.+))?$/);
  const { entries, note } = !next
    ? await searchId(served, text.trim())
    : { entries: [] as SearchPage['entries'], note: undefined };
  const indexes = served.all().flatMap((admin) => {
    const traces = new TraceReader(admin);
    return Object.keys(admin.route.index ?? {}).map((index) => ({ traces, index, route: admin.route.name }));
  });
  const pages = await Promise.all(
    indexes.slice(Number(first)).map(async ({ traces, index, route }, at) => {
      const page = await searchIndex(traces, index, text, { limit, next: at === 0 ? inner : undefined });
      const hits = page.entries.map(({ id, receivedAt }) => ({
        id,
        kind: 'item' as const,
        route,
        index,
        at: receivedAt,
      }));
      return { hits, more: page.next, place: Number(first) + at };
    }),
  );
  for (const { hits, more, place } of pages) {
    if (entries.length + hits.length > limit) return { entries, next: String(place) };
    entries.push(...hits);
    if (more) return { entries, next: `${place}.${more}` };
  }
  return { entries, note: entries.length === 0 ? note : undefined };
}
