import { z } from 'zod';
import { asOf, count, id, pageOf, time } from './fields';

const WaitsFor = z
  .enum([
    ...(['seal', 'batch', 'pause', 'worker', 'configuration', 'predecessor'] as const),
    ...(['retry-after', 'outage', 'backoff', 'rate', 'concurrency', 'turn', 'answer', 'skip'] as const),
  ])
  .describe('What a pending batch or item waits for. `cause` says it in words.');

export const Batch = z.object({
  id,
  destination: z.string(),
  key: z.string(),
  state: z.enum(['open', 'pending', 'held', 'delivered', 'dead', 'cancelled', 'replaced', 'discarded']),
  count,
  bytes: count.describe('Of its content with header and trailer, before `compress`.'),
  compress: z.string().optional(),
  name: z
    .string()
    .optional()
    .describe("The file that it was delivered as, within the destination's folder. Of a run, the first."),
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
  delivered: count.optional().describe('How many of its items the receiver has taken.'),
  dead: count.optional().describe('How many of its items became dead letters in it, if any.'),
  attempts: count.optional(),
  cause: z.string().optional().describe('Why it is held, or has not been delivered yet.'),
  waitsFor: WaitsFor.optional(),
  failing: z.literal(true).optional().describe('It is being retried, and can be tried now or skipped.'),
  retryAt: time.optional(),
  behind: id.optional().describe('The earlier batch of its key that it waits for.'),
});

/** `GET /api/routes/<route>/batches?state=`. Delivered ones come newest first, and the others oldest first. */
export const BatchPage = pageOf(Batch).extend({
  now: time,
  total: count.optional().describe('Of held batches, unless a destination is given.'),
  asOf: asOf.optional(),
});

/** `POST /api/routes/<route>/held/retry` and `/held/skip`. */
export const HeldSelection = z.object({ asOf: asOf.optional() }).optional();

export type Batch = z.infer<typeof Batch>;
export type BatchPage = z.infer<typeof BatchPage>;
export type HeldSelection = z.infer<typeof HeldSelection>;
