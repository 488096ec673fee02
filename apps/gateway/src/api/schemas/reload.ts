import { z } from 'zod';
import { Process } from './routes';

const routeNames = z.array(z.string()).optional();

export const ProcessReload = Process.pick({ id: true, host: true, pid: true, roles: true, version: true }).extend({
  outcome: z.enum(['reloaded', 'unchanged', 'refused', 'unanswered']),
  added: routeNames,
  changed: routeNames,
  removed: routeNames,
  errors: z.array(z.string()).optional().describe('Why it has refused the configuration.'),
});

/** If any process refuses, the answer is a `Problem` of status 422 that has these members too. */
export const Reloaded = z.object({
  complete: z.boolean().describe('Every process has answered, and none has refused.'),
  processes: z.array(ProcessReload),
});

export type ProcessReload = z.infer<typeof ProcessReload>;
export type Reloaded = z.infer<typeof Reloaded>;
