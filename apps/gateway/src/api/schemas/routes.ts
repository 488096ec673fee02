import { z } from 'zod';
import { AcknowledgementCounts } from './acknowledgements';
import { count, id, time } from './fields';

/** `POST /in/<route>` */
export const Accepted = z.object({
  id,
  ids: z.array(id).optional().describe('For a form: the id of each file, in order.'),
});

export const DestinationStatus = z.object({
  pending: count.describe('Items, those in open batches included.'),
  delivered: count,
  held: count,
  batches: count,
  dead: count.describe('Items that have become dead letters after batching, mended ones included.'),
  cancelled: count,
  discarded: count.describe('Items that were discarded after the destination had been removed.'),
  sending: count.describe('Deliveries under way.'),
  due: count.describe('Batches that could start now but for a cap.'),
  failures: count,
  error: z.string().optional().describe('The latest failure, while its batch is retried or nothing else is taken.'),
  failing: id.optional().describe('The batch of that failure.'),
  outage: z.boolean().describe('The receiver is down.'),
  retryAt: time.optional(),
  removed: z.literal(true).optional(),
  paused: z.literal(true).optional(),
  waitsFor: z.string().optional().describe('The route or destination that it replaces, while that has work left.'),
  acknowledgements: AcknowledgementCounts.optional(),
});

export const Trouble = z.object({
  id: z.string().describe('Unique within its route, and the same for as long as the cause lasts.'),
  kind: z.enum([
    'unserved',
    'outage',
    'held',
    'problem',
    'late',
    'rejected',
    'overdue',
    'stalled',
    'full',
    'channel',
    'configuration',
    'retrying',
    'removed',
    'waiting',
    'paused',
    'dead',
  ]),
  severity: z.enum(['critical', 'warning']),
  label: z.string().describe('A word or two.'),
  what: z.string(),
  cause: z.string().optional(),
  destination: z.string().optional(),
  since: time.optional(),
});

/** `GET /api/processes` gives an array of them. */
export const Process = z.object({
  id: z.string(),
  host: z.string(),
  pid: count,
  roles: z.array(z.enum(['gateway', 'poller', 'splitter', 'repository', 'delivery'])),
  routes: z.array(z.string()).optional().describe('Absent if it serves just the routes that `GET /api/routes` lists.'),
  once: z.literal(true).optional().describe('It is a `run --once`.'),
  startedAt: time,
  version: z.string().optional().describe('Of its configuration: the same wherever the files are the same.'),
  loadedAt: time.optional().describe('Since when it has run that version.'),
  outdated: z.literal(true).optional().describe('Another process of its routes runs a later version.'),
  refused: z.literal(true).optional().describe('It has refused the latest reload.'),
});

const HOLDINGS = [
  'payloads',
  'messages',
  'bulks',
  'batches',
  'deadLetters',
  'idempotencyKeys',
  'dedupeKeys',
  'replies',
  'files',
  'interchanges',
] as const;

/** `GET /api/routes/<route>`; `GET /api/routes` gives an array of them. */
export const RouteStatus = z.object({
  name: z.string(),
  messages: count,
  items: count,
  dropped: count,
  duplicates: count,
  dead: count,
  deadEver: count,
  parked: count.describe("Files that wait in the route's mailboxes, as of the pollers' last look."),
  parkedBySource: z.record(z.string(), count),
  inFlight: count,
  backlog: z.object({ items: count, bytes: count }),
  unsplit: count,
  unassigned: count,
  openBatches: count,
  heldBatches: count,
  oldestAgeMs: count.describe('Of any work that is not delivered, in open batches too.'),
  backlogAgeMs: count.describe('For how long the oldest part of the backlog has waited.'),
  storedBytes: count,
  memory: z
    .record(z.enum(HOLDINGS), count)
    .describe("About how many bytes of the store's memory it holds, by kind. History is not counted."),
  paused: z.boolean(),
  problems: z.array(z.object({ subject: z.string(), step: z.string(), error: z.string(), since: time })),
  destinations: z.record(z.string(), DestinationStatus),
  due: z
    .object({ nextAt: z.string(), lateSince: z.string().optional() })
    .optional()
    .describe('On a route with `due`: its next deadline, and the first one that is missed.'),
  troubles: z.array(Trouble).describe('The worst first.'),
});

const rate = z.object({ count, periodMs: count }).optional();
const place = { name: z.string(), kind: z.string().describe('Its transport, such as `sftp`.'), location: z.string() };

/** `GET /api/routes/<route>/description` */
export const RouteDescription = z.object({
  name: z.string(),
  format: z.string(),
  sources: z.array(z.object({ ...place, polled: z.boolean() })),
  destinations: z.array(
    z.object({
      ...place,
      format: z.string(),
      when: z.string().optional(),
      key: z.string().optional(),
      batch: z
        .object({
          count: count.optional(),
          bytes: count.optional(),
          windowMs: count.optional(),
          idleMs: count.optional(),
          schedule: z.string().optional(),
          timezone: z.string().optional(),
          message: z.boolean().optional(),
          until: z.string().optional(),
          expect: z.string().optional(),
        })
        .optional(),
      order: z.enum(['key', 'none']),
      concurrency: count,
      rate,
    }),
  ),
  indexes: z.array(z.string()),
  ceiling: count,
  concurrency: count,
  rate,
  backlog: z.object({ items: count, bytes: count }),
  reply: z.string().optional().describe('The destination whose answers callers wait for.'),
});

/** `GET /api/overview`: all that a first page needs, in one call. */
export const Overview = z.object({
  now: time,
  routes: z.array(RouteStatus),
  descriptions: z.array(RouteDescription),
  removedRoutes: z.array(RouteStatus).describe('No longer in the configuration, but with work left in the store.'),
  store: z.object({ usedBytes: count, limitBytes: count, spills: z.boolean() }),
  troubles: z.array(Trouble).describe('Those of the store and of alert channels, which belong to no route.'),
  processes: z.array(Process),
});

export type DestinationStatus = z.infer<typeof DestinationStatus>;
export type Trouble = z.infer<typeof Trouble>;
export type Process = z.infer<typeof Process>;
export type RouteStatus = z.infer<typeof RouteStatus>;
export type RouteDescription = z.infer<typeof RouteDescription>;
export type Overview = z.infer<typeof Overview>;
