import { bearerToken, secretMatcher } from '#http';
import type { Config } from './config';

type Server = Config['server'];

/** Whoever makes a request. */
export interface Caller {
  name: string;
  role: 'viewer' | 'operator';
  /** The only ones that it may know of. Absent for all. */
  routes?: string[];
}

export interface TokenUser {
  caller: Caller;
  token: string;
}

/** The name under which `server.token` acts. */
export const SERVER_TOKEN_USER = 'token';
/** Any program on this machine, where nobody has to sign in. */
export const LOCAL_CALLER: Caller = { name: 'local', role: 'operator' };

export function tokenUsers({ token, users = {} }: Server): TokenUser[] {
  const named = Object.entries(users).map(([name, { token, ...rights }]) => ({ caller: { name, ...rights }, token }));
  return token ? [{ caller: { name: SERVER_TOKEN_USER, role: 'operator' }, token }, ...named] : named;
}

/** Gives a function that finds the user whose token an Authorization header holds. */
export function tokenLookup(server: Server): (authorization?: string) => Caller | undefined {
  const users = tokenUsers(server).map(({ caller, token }) => ({ caller, matches: secretMatcher(token) }));
  return (authorization) => {
    const given = bearerToken(authorization);
    return given === undefined ? undefined : users.find(({ matches }) => matches(given))?.caller;
  };
}

/** With an empty `users`, nobody can: removing the last user must not open the API. */
export function requiresSignIn({ token, users, oidc }: Server): boolean {
  return Boolean(token ?? users ?? oidc);
}

/** Metrics name every route, so they cannot stay open beside a user who may know only some. */
export function guardsMetrics({ metrics, users = {}, oidc }: Server): boolean {
  if (metrics) return metrics === 'token';
  return Object.values(users).some(({ routes }) => routes) || Object.keys(oidc?.routes ?? {}).length > 0;
}
