import { z } from 'zod';
import { exactlyOneOf, period, text } from '#settings';

export const due = z
  .strictObject({
    by: text.optional().describe('By each of these cron times, such as `0 6 * * MON-FRI`.'),
    timezone: text.optional().describe('The time zone of `by`, such as `Europe/Berlin`. Unset: UTC.'),
    every: period
      .refine((ms) => ms >= 1000, 'must be at least 1s')
      .optional()
      .describe('Within this long of the last time.'),
    minItems: z.int().min(0).default(1).describe('How many items must come. With 0, an empty message will do.'),
  })
  .check(exactlyOneOf('by', 'every'));
