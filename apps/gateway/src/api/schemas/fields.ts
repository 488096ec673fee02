import { z } from 'zod';

export const count = z.int().nonnegative();
export const time = z.string().meta({ format: 'date-time' });
export const id = z.string().min(1).max(400);
export const next = z
  .string()
  .optional()
  .describe('Send it as ?next= for the following page. Absent on the last page.');
export const asOf = count.describe('Given to an action on all, it keeps that to the `total` which this list counted.');
export const pageOf = <Entry extends z.ZodType>(entry: Entry) => z.object({ entries: z.array(entry), next });
