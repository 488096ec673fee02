import { z } from 'zod';

/** `GET /api/session` (401 without the token), `POST /api/session` (signs in) and `DELETE /api/session`. */
export const Session = z.object({
  tokenRequired: z.boolean(),
  key: z.string().optional().describe('On signing in: stands for the token until the session ends.'),
});

export type Session = z.infer<typeof Session>;
