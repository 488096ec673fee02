import { z } from 'zod';
import { AcknowledgementDetails, ItemAcknowledgement } from './acknowledgements';
import { Batch } from './batches';
import { PageQuery } from './common';
import { DeadLetter } from './dead-letters';
import { count, id, next, pageOf, time } from './fields';

export const TraceEvent = z.object({
  at: time,
  event: z
    .string()
    .describe(
      'received, split, archived, assigned, dropped, duplicate, acknowledgement, opened, sealed, failed, refused, answered, held, delivered, omitted, ' +
        "replaced, cancelled, dead, awaited, answered, overdue; and an operator's retried, corrected, restored, discarded, skipped, replayed, dismissed",
    ),
  detail: z.string().optional().describe("The source, the rule that closed a batch, the receiver's answer, the error."),
  destination: z.string().optional(),
  batch: id.optional(),
  actor: z.string().optional().describe('Who did it, if an operator did.'),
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
  deliveries: z
    .array(
      Batch.pick({ destination: true, name: true, cause: true, waitsFor: true, behind: true, closesAt: true }).extend({
        state: ItemState,
        batch: id.optional(),
        acknowledgement: ItemAcknowledgement.optional(),
      }),
    )
    .optional(),
  /** Of a batch; a bulk has `count` too. */
  key: z.string().optional(),
  count: count.optional(),
  reason: z.string().optional(),
  batch: Batch.optional(),
  acknowledgement: AcknowledgementDetails.optional(),
  parent: id.optional().describe('The batch that it is a part or a replay of.'),
});

/** `GET /api/routes/<route>/search?<index name>=<value>`, newest first. */
export const IndexPage = z.object({ items: z.array(id), next });

/** `GET /api/search?q=`: any id, a route, a file's name, an awaited control number, or a value of any index of any route. */
export const SearchQuery = PageQuery.extend({ q: z.string().min(1).max(1000) });
export const SearchPage = pageOf(
  z.object({
    id: id.describe("A route's is its name."),
    kind: z.enum([...kind.options, 'route']),
    route: z.string(),
    index: z.string().optional().describe('The index under which an item has the value.'),
    name: z.string().optional().describe('The path of the file that a message came as, or a batch went as.'),
    control: z.string().optional().describe('The control number that a batch went under.'),
    at: time.optional(),
  }),
).extend({
  note: z.string().optional().describe('Where nothing was found: why not, or where else it may be.'),
  unindexed: z
    .array(z.object({ route: z.string(), cause: z.string(), count }))
    .optional()
    .describe('Where nothing was found: the most frequent dead letters of which no index value could be read.'),
});

export type TraceEvent = z.infer<typeof TraceEvent>;
export type ItemState = z.infer<typeof ItemState>;
export type Trace = z.infer<typeof Trace>;
export type IndexPage = z.infer<typeof IndexPage>;
export type SearchPage = z.infer<typeof SearchPage>;
