import { z } from 'zod';
import { name, text, token, url } from '#settings';

const origin = url('https', 'http')
  .refine((written) => {
    const parsed = URL.parse(written);
    return !parsed || parsed.href === `${parsed.origin}/`;
  }, 'must have no user, path or query, as in https://millrace.example.com')
  .transform((written) => new URL(written).origin)
  .meta({ title: 'URL' });

const routeNames = z.array(name).min(1);

const userName = z
  .string()
  .regex(/^[A-Za-z][\w.@-]{0,63}$/, 'must be a letter followed by letters, digits, _ . @ and -, at most 64 in all');

const user = z.strictObject({
  token: token.describe('What the user signs in with.'),
  role: z.enum(['viewer', 'operator']).describe('A viewer reads and downloads. An operator also acts.'),
  routes: routeNames.optional().describe('The only routes that the user sees. Without it, all.'),
});

const oidc = z.strictObject({
  issuer: url('https', 'http').describe("The provider's issuer. Plain HTTP only on loopback."),
  clientId: text.describe('The client, whose redirect URI is `/auth/callback` at the public address.'),
  clientSecret: text.describe("The client's secret."),
  scopes: z
    .array(token)
    .optional()
    .describe(
      'Asked for beside `openid`. By default those of `profile`, `email` and the claim that the provider offers.',
    ),
  nameClaim: text.optional().describe('Names the user. By default `preferred_username`, else `email`, else `sub`.'),
  roles: z
    .strictObject({
      claim: text.default('groups').describe("Holds the user's groups. Dots lead into a nested claim."),
      operator: z.array(text).default([]).describe('The groups whose members are operators.'),
      viewer: z.array(text).default([]).describe('The groups whose members are viewers.'),
    })
    .describe('Who may sign in. A user in none of these groups is refused.'),
  routes: z.record(text, routeNames).optional().describe('For a group, the only routes that it gives its role on.'),
});

export const server = z.strictObject({
  url: origin.optional().describe('The address at which people reach the console, for links and for signing in.'),
  token: token
    .optional()
    .describe('The token of an operator of all routes. On any host but loopback, it or `users` or `oidc` is required.'),
  users: z.record(userName, user).optional().describe('People and programs with a token of their own.'),
  oidc: oidc.optional().describe('Signs people in to the console through an OpenID Connect provider.'),
  metrics: z
    .enum(['open', 'token'])
    .optional()
    .describe('Whether `/metrics` needs a token for all routes. By default it does once anyone is limited to routes.'),
});
