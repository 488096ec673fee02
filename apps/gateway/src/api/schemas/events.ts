import { z } from 'zod';
import { count, id, pageOf, time } from './fields';

export const EventEntry = z.object({
  time,
  kind: z.string().describe('Such as `outage`, `recovered`, `pause`, `resume`, `discard` or `replay`.'),
  route: z.string().optional().describe('Absent for the start or stop of a process, in a list of several routes.'),
  actor: z.string().optional().describe('Who did it. Absent where nobody did.'),
  text: z.string().describe('What happened, in words.'),
  destination: z.string().optional(),
  since: time.optional().describe('For `outage` and `recovered`: when the first delivery failed.'),
  count: count.optional().describe('How many batches, dead letters or items an action took.'),
  target: id.optional().describe('What was acted on, if that was one thing. For a replay, the new batch.'),
});

/** `GET /api/events`, newest first. */
export const EventPage = pageOf(EventEntry);

export type EventEntry = z.infer<typeof EventEntry>;
export type EventPage = z.infer<typeof EventPage>;
