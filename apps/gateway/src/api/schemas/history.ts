import { z } from 'zod';
import { count, time } from './fields';

export const HistoryPoint = z.object({
  time: time.describe('The start of its minute or hour.'),
  messages: count,
  items: count,
  delivered: count.describe('Items, once for each destination.'),
  dead: count.describe('New dead letters.'),
  failures: count.describe('Failed attempts at a delivery.'),
  backlog: count.describe('Items that waited at the end of the minute. An hour has the highest of its minutes.'),
});

/** `GET /api/routes/<route>/history` */
export const History = z.object({
  points: z.array(HistoryPoint).describe('Oldest first. Time in which no process served the route has no points.'),
  from: time,
  to: time,
  stepMs: count.describe('A minute if the range starts within the last two days, and otherwise an hour.'),
});

export type HistoryPoint = z.infer<typeof HistoryPoint>;
export type History = z.infer<typeof History>;
