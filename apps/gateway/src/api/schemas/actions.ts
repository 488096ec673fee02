import { z } from 'zod';
import { count, id } from './fields';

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
export const Pausing = z
  .strictObject({ destination: z.string().min(1).max(200).optional().describe('Without it, every destination.') })
  .default({});
export const Paused = z.object({ paused: z.boolean(), destination: z.string().optional() });

export type Replayed = z.infer<typeof Replayed>;
export type Discarding = z.infer<typeof Discarding>;
export type Discarded = z.infer<typeof Discarded>;
export type Flushed = z.infer<typeof Flushed>;
export type Pausing = z.infer<typeof Pausing>;
export type Paused = z.infer<typeof Paused>;
