import { parseId, stampTimeMs, type ParsedId } from '#core';
import { HttpProblem } from '#http';
import {
  cursorParts,
  findBatch,
  listInterchanges,
  Refusal,
  searchFiles,
  searchIndex,
  TraceReader,
  unindexedCauses,
  type Page,
  type Paging,
  type RouteAdmin,
} from '#store';
import { validated } from './calls';
import { PageQuery, type IndexPage, type SearchPage } from './schemas';
import type { ServedRoutes } from './served-routes';
import { trace } from './traces';
import { iso } from './views';

const SHORTEST_PART = 3;
const MOST_CAUSES = 10;
const FIRST_ROUND = 8;

type Hit = SearchPage['entries'][number];
type Finder = (paging: Paging) => Promise<Page<Hit>>;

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

/** Those whose name is the text, and then those whose name holds it. */
function routeFinder(routes: RouteAdmin[], text: string): Finder {
  const [names, wanted] = [routes.map(({ route }) => route.name), text.trim().toLowerCase()];
  const same = names.filter((name) => name.toLowerCase() === wanted);
  const alike = wanted.length < SHORTEST_PART ? [] : names.filter((name) => name.toLowerCase().includes(wanted));
  const found = [...new Set([...same, ...alike])].map((route): Hit => ({ id: route, kind: 'route', route }));
  return ({ next, limit }) => {
    const first = Number(cursorParts(next, /^(\d{1,6})$/)[0] ?? 0);
    const end = first + limit;
    return Promise.resolve({ entries: found.slice(first, end), next: end < found.length ? String(end) : undefined });
  };
}

function controlFinder(routes: RouteAdmin[], text: string): Finder {
  return async (paging) => {
    if (!/^\s*\d+\s*$/.test(text)) return { entries: [] };
    const { entries, next } = await listInterchanges(routes, { control: text }, paging);
    return {
      entries: entries.map(({ id, route, control, atMs }) => ({ id, kind: 'batch', route, control, at: iso(atMs) })),
      next,
    };
  };
}

function fileFinders(admin: RouteAdmin, text: string): Finder[] {
  return (['received', 'delivered'] as const).map((fileKind) => async (paging) => {
    const { entries, next } = await searchFiles(admin, fileKind, text, paging);
    const hits = entries.map(({ id, path }): Hit => {
      const { kind, route, stamp } = parseId(id) as ParsedId;
      return { id, kind, route, name: path, at: iso(stampTimeMs(stamp)) };
    });
    return { entries: hits, next };
  });
}

function valueFinders(admin: RouteAdmin, text: string): Finder[] {
  const [traces, route] = [new TraceReader(admin), admin.route.name];
  return Object.keys(admin.route.index ?? {}).map((index) => async (paging) => {
    const { entries, next } = await searchIndex(traces, index, text, paging);
    return { entries: entries.map(({ id, receivedAt }) => ({ id, kind: 'item', route, index, at: receivedAt })), next };
  });
}

/** What was not found may be in a dead letter that could not be read. */
async function unindexedLetters(routes: RouteAdmin[]): Promise<Omit<SearchPage, 'entries'>> {
  const causesOf = async (admin: RouteAdmin) =>
    (await unindexedCauses(admin, MOST_CAUSES)).map((cause) => ({ route: admin.route.name, ...cause }));
  const all = (await Promise.all(routes.filter(({ route }) => route.index).map(causesOf))).flat();
  const unindexed = all.sort((a, b) => b.count - a.count).slice(0, MOST_CAUSES);
  const names = [...new Set(unindexed.map(({ route }) => route))].join(', ');
  return names ? { note: `It may be among the dead letters of ${names} that could not be indexed.`, unindexed } : {};
}

/** A batch's id has the time at which it opened, which may be a day before its file went. */
async function withDeliveryTime(traces: TraceReader, hit: Hit): Promise<Hit> {
  if (hit.kind !== 'batch' || hit.name === undefined) return hit;
  try {
    const finishedMs = (await findBatch(traces, hit.id)).at(-1)?.record.stored?.finishedMs;
    return finishedMs === undefined ? hit : { ...hit, at: iso(finishedMs) };
  } catch (error) {
    if (error instanceof Refusal) return hit;
    throw error;
  }
}

/** Goes through routes, indexes, control numbers and file names in a fixed order. The cursor is a finder's place in that, and its own cursor. */
async function findAll(served: ServedRoutes, text: string, { next, limit }: Paging): Promise<SearchPage> {
  const [first = '0', inner] = cursorParts(next, /^(\d{1,6})(?:\.(.+))?$/);
  const { entries, note }: SearchPage = next ? { entries: [] } : await searchId(served, text.trim());
  const routes = served.all();
  const finders = [
    routeFinder(routes, text),
    ...routes.flatMap((admin) => valueFinders(admin, text)),
    controlFinder(routes, text),
    ...routes.flatMap((admin) => fileFinders(admin, text)),
  ];
  // A value that every route has would cost a page from each, so they are asked in growing rounds.
  for (let place = Number(first), round = FIRST_ROUND; place < finders.length; round *= 2) {
    const asked = finders.slice(place, place + round);
    const pages = asked.map((find, at) => find({ limit, next: place + at === Number(first) ? inner : undefined }));
    for (const { entries: hits, next: more } of await Promise.all(pages)) {
      if (entries.length + hits.length > limit) return { entries, next: String(place) };
      entries.push(...hits);
      if (more) return { entries, next: `${place}.${more}` };
      place++;
    }
  }
  if (entries.length > 0 || next) return { entries };
  return note ? { entries, note } : { entries, ...(await unindexedLetters(routes)) };
}

export async function searchAll(served: ServedRoutes, text: string, paging: Paging): Promise<SearchPage> {
  const page = await findAll(served, text, paging);
  const routes = [...new Set(page.entries.map(({ route }) => route))];
  const readers = new Map(routes.map((route) => [route, new TraceReader(served.named(route))]));
  const entries = page.entries.map((hit) => withDeliveryTime(readers.get(hit.route) as TraceReader, hit));
  return { ...page, entries: await Promise.all(entries) };
}
