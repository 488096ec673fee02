import { z } from 'zod';

/** `GET /api/session` (401 without a token), `POST /api/session` (signs in) and `DELETE /api/session`. */
export const Session = z.object({
  tokenRequired: z.boolean(),
  user: z
    .object({
      name: z.string(),
      role: z.enum(['viewer', 'operator']),
      routes: z.array(z.string()).optional().describe('The only ones that the user sees. Absent for all.'),
    })
    .optional()
    .describe('Absent on signing out.'),
  key: z.string().optional().describe('On signing in: stands for the token until the session ends.'),
});

export type Session = z.infer<typeof Session>;

/** `GET /auth/methods`, for the console. */
export interface SignInMethods {
  /** Where the tokens are configured, if there are any. */
  token?: 'server' | 'users';
  /** With `origin`, a sign-in must start at that address, since it ends there. */
  provider?: { host: string; origin?: string };
}

/** `POST /auth/start`, for the console. The tab keeps `attempt`, and goes to `url`. */
export interface SignInAttempt {
  attempt: string;
  url: string;
}
