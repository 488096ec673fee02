import { Controller, UseFilters } from '@nestjs/common';
import { z } from 'zod';
import { HISTORY_MS, listEvents, Store, type ListedEvent } from '#store';
import { Call, Valid } from './calls';
import { eventText, KIND_GROUPS, KINDS } from './event-text';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';
import { inOrder, timeRange } from './time-range';
import { iso } from './views';

const KNOWN = `${KINDS.join(', ')}; or the groups ${[...KIND_GROUPS.keys()].join(', ')}`;

const kinds = z
  .string()
  .transform((list) => list.split(',').flatMap((name) => KIND_GROUPS.get(name.trim()) ?? name.trim()))
  .refine((names) => names.every((name) => KINDS.includes(name)), `must be one or more of ${KNOWN}`)
  .describe(`With commas between them: ${KNOWN}.`);

const Query = api.PageQuery.extend({
  route: z.string().optional().describe("Without it, all of the caller's routes."),
  kind: kinds.optional(),
  ...timeRange,
}).refine(...inOrder);

function entryOf(event: ListedEvent, route?: string): api.EventEntry {
  const { atMs, kind, actor, destination, sinceMs, count, target } = event as ListedEvent & Partial<Details>;
  const since = sinceMs === undefined ? undefined : iso(sinceMs);
  return { time: iso(atMs), kind, route, actor, text: eventText(event), destination, since, count, target };
}

type Details = Pick<api.EventEntry, 'actor' | 'destination' | 'count' | 'target'> & { sinceMs: number };

@Controller()
@UseFilters(RefusalFilter)
export class EventsController {
  constructor(
    private readonly served: ServedRoutes,
    private readonly store: Store,
  ) {}

  @Call({
    method: 'get',
    path: '/api/events',
    summary: 'Troubles, actions, and the starts, reloads and stops of processes, newest first',
    query: Query,
    response: api.EventPage,
  })
  async events(@Valid('query') query: z.output<typeof Query>): Promise<api.EventPage> {
    const { served, store } = this;
    const admins = query.route ? [served.named(query.route)] : served.all();
    const names = admins.map(({ route }) => route.name);
    const isOwn = ({ stream }: ListedEvent) => stream !== store.installation.route;

    /** Whether an event of the installation concerns the routes that are listed. */
    function concerns(event: ListedEvent): boolean {
      if ('roles' in event) return names.some((name) => event.routes?.includes(name) ?? true);
      const route = routeOf(event) ?? '';
      return query.route ? route === query.route : served.sees(route);
    }
    function routeOf(event: ListedEvent): string | undefined {
      if (isOwn(event)) return event.stream;
      if ('route' in event) return event.route;
      return names.length === 1 ? names[0] : undefined;
    }

    const { entries, next } = await listEvents([...admins.map(({ routeKeys }) => routeKeys), store.installation], {
      fromMs: Math.max(query.from ?? 0, Date.now() - HISTORY_MS),
      toMs: query.to,
      next: query.next,
      limit: query.limit,
      signal: admins[0]?.deadline(),
      wanted: (event) => (query.kind?.includes(event.kind) ?? true) && (isOwn(event) || concerns(event)),
    });
    return { entries: entries.map((event) => entryOf(event, routeOf(event))), next };
  }
}
