import { z } from 'zod';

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

export type Problem = z.infer<typeof Problem>;
