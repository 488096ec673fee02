// Every request and response of the HTTP API. Times are ISO 8601 in UTC. A list has `next` while there is more of it:
// send that back as `?next=`. Any error is a `Problem`.

import { z } from 'zod';

const count = z.int().nonnegative();
const time = z.string().meta({ format: 'date-time' });
const id = z.string().min(1).max(400);
const next = z.string().optional().describe('Send it as ?next= for the following page. Absent on the last page.');
const asOf = count.describe('Given to an action on all, it keeps that to the `total` which this list counted.');
const pageOf = <Entry extends z.ZodType>(entry: Entry) => z.object({ entries: z.array(entry), next });

export const Problem = z.looseObject({
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  /** Of a 404 or 410 for an id. */
  reason: z.enum(['unknown', 'purged']).optional(),
});

export const PageQuery = z.strictObject({
  next: z.string().max(400).optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

/** `GET /api/session` (401 without the token), `POST /api/session` (signs in) and `DELETE /api/session`. */
export const Session = z.object({
  tokenRequired: z.boolean(),
  key: z.string().optional().describe('On signing in: stands for the token until the session ends.'),
});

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
  outage: z.boolean(),
  retryAt: time.optional(),
  removed: z.literal(true).optional(),
  paused: z.literal(true).optional(),
  waitsFor: z.string().optional().describe('The route or destination that it replaces, while that has work left.'),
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
  oldestAgeMs: count,
  storedBytes: count,
  memory: z
    .record(z.enum(HOLDINGS), count)
    .describe("About how many bytes of the store's memory it holds, by kind. History is not counted."),
  paused: z.boolean(),
  problems: z.array(z.object({ subject: z.string(), step: z.string(), error: z.string(), since: time })),
  destinations: z.record(z.string(), DestinationStatus),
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
});

export const Batch = z.object({
  id,
  destination: z.string(),
  key: z.string(),
  state: z.enum(['open', 'pending', 'held', 'delivered', 'dead', 'cancelled', 'replaced', 'discarded']),
  count,
  bytes: count,
  openedAt: time,
  /** While it is open: the `count` or `expect` that would fill it, and the rule that would close it by the clock. */
  limit: count.optional(),
  closesAt: time.optional(),
  closesBy: z.string().optional(),
  /** Once it is sealed. */
  reason: z.string().optional(),
  seq: count.optional(),
  sealedAt: time.optional(),
  finishedAt: time.optional(),
  each: z.boolean().optional().describe('A run of items that are delivered one by one; `done` have an outcome.'),
  done: count.optional(),
  dead: count.optional().describe('How many of its items became dead letters in it, if any.'),
  attempts: count.optional(),
  cause: z.string().optional().describe('Why it is held, or has not been delivered yet.'),
  failing: z.literal(true).optional().describe('It is being retried, and can be tried now or skipped.'),
  retryAt: time.optional(),
  behind: id.optional().describe('The earlier batch of its key that it waits for.'),
});

/** `GET /api/routes/<route>/batches?state=`. Delivered ones come newest first, and the others oldest first. */
export const BatchQuery = PageQuery.extend({ state: z.enum(['open', 'pending', 'held', 'delivered']) });
export const BatchPage = pageOf(Batch).extend({
  now: time,
  total: count.optional().describe('Of held batches.'),
  asOf: asOf.optional(),
});

/** `POST /api/routes/<route>/held/retry` and `/held/skip`. */
export const HeldSelection = z.object({ asOf: asOf.optional() }).optional();

export const DeadLetter = z.object({
  id,
  stage: z.string(),
  error: z.string(),
  cause: z.string(),
  at: time,
  message: z.object({ id, source: z.string(), name: z.string(), path: z.string(), receivedAt: time }),
  form: z
    .enum(['message', 'record', 'item', 'output'])
    .describe('A message is corrected in its own format, and the other forms as JSON.'),
  bytes: count.optional(),
  destinations: z.array(z.string()).optional().describe('A retry goes to these alone.'),
  batch: id.optional(),
  unretryable: z.string().optional().describe('Why it can only be retried with a correction.'),
});

/** `GET /api/routes/<route>/dead`, oldest first. */
export const DeadQuery = PageQuery.extend({ cause: z.string().max(400).optional() });
export const DeadPage = pageOf(DeadLetter).extend({ total: count, asOf });

/** `GET /api/routes/<route>/dead/causes`, the most frequent first. */
export const CausePage = pageOf(z.object({ cause: z.string(), count }));

/**
 * `GET /api/content/<id>`: the start of a dead letter's content, of a batch, or of an item as a destination gets it.
 * `GET /api/content/<id>/download` gives all of its bytes. Both answer 410 once it is no longer kept.
 */
export const ContentQuery = z.strictObject({
  destination: z.string().max(200).optional(),
  original: z.stringbool().optional().describe('Of a dead letter: the content that it had before it was corrected.'),
});
export const Content = z.object({
  id,
  destination: z.string().optional(),
  format: z.string(),
  encoding: z.string(),
  bytes: count,
  text: z.string().describe('Decoded, with a line for each fixed-width record. It may hold any character.'),
  truncated: z.boolean(),
  binary: z.boolean().describe('`text` does not stand for the bytes exactly, so it is no basis for a correction.'),
});

/** `GET /api/routes/<route>/dead/<id>` */
export const DeadLetterDetail = DeadLetter.extend({
  content: Content.optional(),
  advice: z.string().describe('What a correction of it consists of.'),
  original: DeadLetter.pick({ id: true, stage: true, error: true, form: true })
    .extend({ content: Content, unrestorable: z.string().optional().describe('Why it cannot be restored.') })
    .optional()
    .describe('The letter before its first correction. `content` beside this is then the last attempt.'),
});

/** `POST /api/routes/<route>/dead/retry` and `/dead/discard`. */
export const DeadSelection = z.union([
  z.strictObject({ ids: z.array(id).min(1).max(10_000) }),
  z.strictObject({ all: z.literal(true), cause: z.string().max(400).optional(), asOf: asOf.optional() }),
]);

/** `POST /api/routes/<route>/dead/<id>/correct`. `content` is characters, and `base64` exact bytes. */
export const Correction = z.union([z.strictObject({ content: z.string() }), z.strictObject({ base64: z.base64() })]);

/**
 * The answer to those three and to `/dead/<id>/restore`; to `POST /api/batches/<id>/retry` and `/skip`; and to `POST /api/routes/<route>/held/retry`
 * and `/held/skip`, which take every held batch.
 */
export const Mended = z.object({
  count,
  refusedCount: count,
  refused: z.array(z.object({ id, reason: z.string() })).describe('The first hundred that were left as they are.'),
});

/** `POST /api/batches/<id>/replay` */
export const Replayed = z.object({
  id: id.describe('The new batch.'),
  of: id,
  count: count.describe('Its items.'),
  leftOut: count.describe('Items of the first batch that became dead letters, and are not sent.'),
});

/** `POST /api/routes/<route>/discard`, for a route or destination that is no longer configured. */
export const Discarding = z
  .strictObject({
    destination: z.string().min(1).max(200).optional(),
    count: count.optional().describe('Nothing is discarded if more than this is left.'),
  })
  .default({});
export const Discarded = z.object({
  count: count.describe('Items, unsplit messages and dead letters.'),
  files: count.describe('Files that the route had taken and not put away. They stay where they are.'),
});

/** `POST /api/routes/<route>/flush`. `complete` is false if sealing was still going on when the wait ended. */
export const Flushed = z.object({ complete: z.boolean() });

/** `POST /api/routes/<route>/pause` and `/resume`. */
export const Paused = z.object({ paused: z.boolean() });

export const TraceEvent = z.object({
  at: time,
  event: z
    .string()
    .describe(
      'received, split, archived, assigned, dropped, duplicate, opened, sealed, failed, refused, held, delivered, ' +
        "replaced, cancelled, dead; and an operator's retried, corrected, restored, discarded, skipped, replayed",
    ),
  detail: z.string().optional().describe("The source, the rule that closed a batch, the receiver's answer, the error."),
  destination: z.string().optional(),
  batch: id.optional(),
  tookMs: z.number().optional(),
  items: count.optional(),
});

export const ItemState = z.enum(['pending', 'delivered', 'held', 'dead', 'dropped', 'cancelled']);
const kind = z.enum(['message', 'item', 'bulk', 'batch']);

/** `GET /api/trace/<id>`: 404 for an unknown id and 410 for a purged one. `next` pages the four lists of ids together. */
export const TraceQuery = PageQuery.extend({ limit: z.coerce.number().int().min(1).max(10_000).default(1000) });
export const Trace = z.object({
  kind,
  id,
  route: z.string(),
  state: z
    .string()
    .describe("An item's or batch's state. A message is pending, split or dead; a bulk is pending or assigned."),
  events: z.array(TraceEvent),
  messages: z.array(id),
  items: z.array(id),
  bulks: z.array(id),
  batches: z.array(id),
  next,
  /** Of a message or item. `dead` is there while it is a dead letter. */
  message: DeadLetter.shape.message.optional(),
  dead: DeadLetter.optional(),
  discarded: z.literal(true).optional().describe('It is dead, and an operator has discarded its dead letter.'),
  /** Of an item. */
  duplicate: z.literal(true).optional().describe('It was dropped as a repeat.'),
  index: z.record(z.string(), z.array(z.string())).optional(),
  deliveries: z.array(z.object({ destination: z.string(), state: ItemState, batch: id.optional() })).optional(),
  /** Of a batch; a bulk has `count` too. */
  key: z.string().optional(),
  count: count.optional(),
  reason: z.string().optional(),
  batch: Batch.optional(),
  parent: id.optional().describe('The batch that it is a part or a replay of.'),
});

/** `GET /api/routes/<route>/search?<index name>=<value>`, newest first. */
export const IndexPage = z.object({ items: z.array(id), next });

/** `GET /api/search?q=`: any id, or a value of any index of any route. `note` says why an id found nothing. */
export const SearchQuery = PageQuery.extend({ q: z.string().min(1).max(1000) });
export const SearchPage = pageOf(
  z.object({ id, kind, route: z.string(), index: z.string().optional(), at: time }),
).extend({ note: z.string().optional() });

export type Problem = z.infer<typeof Problem>;
export type Session = z.infer<typeof Session>;
export type DestinationStatus = z.infer<typeof DestinationStatus>;
export type RouteStatus = z.infer<typeof RouteStatus>;
export type RouteDescription = z.infer<typeof RouteDescription>;
export type Overview = z.infer<typeof Overview>;
export type Batch = z.infer<typeof Batch>;
export type BatchPage = z.infer<typeof BatchPage>;
export type HeldSelection = z.infer<typeof HeldSelection>;
export type DeadLetter = z.infer<typeof DeadLetter>;
export type DeadPage = z.infer<typeof DeadPage>;
export type CausePage = z.infer<typeof CausePage>;
export type ContentQuery = z.infer<typeof ContentQuery>;
export type Content = z.infer<typeof Content>;
export type DeadLetterDetail = z.infer<typeof DeadLetterDetail>;
export type DeadSelection = z.infer<typeof DeadSelection>;
export type Correction = z.infer<typeof Correction>;
export type Mended = z.infer<typeof Mended>;
export type Replayed = z.infer<typeof Replayed>;
export type Discarding = z.infer<typeof Discarding>;
export type Discarded = z.infer<typeof Discarded>;
export type Flushed = z.infer<typeof Flushed>;
export type Paused = z.infer<typeof Paused>;
export type TraceEvent = z.infer<typeof TraceEvent>;
export type ItemState = z.infer<typeof ItemState>;
export type Trace = z.infer<typeof Trace>;
export type IndexPage = z.infer<typeof IndexPage>;
export type SearchPage = z.infer<typeof SearchPage>;
