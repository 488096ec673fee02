import { tokenUsers, type Caller, type Config, type OidcConfig } from '#config';

/** Whom a session is for. `groups` are those of the provider's user that the configuration names. */
export interface Identity {
  name: string;
  groups?: string[];
}

export interface User {
  caller: Caller;
  /** Signs the user's sessions. */
  secret: string;
}

/** The higher of the roles that the groups give, on the routes of the groups that give it. */
function rightsOf({ roles, routes = {} }: OidcConfig, groups: string[]): Omit<Caller, 'name'> | undefined {
  for (const role of ['operator', 'viewer'] as const) {
    const giving = roles[role].filter((group) => groups.includes(group));
    if (giving.length === 0) continue;
    if (!giving.every((group) => Object.hasOwn(routes, group))) return { role };
    return { role, routes: [...new Set(giving.flatMap((group) => routes[group] ?? []))] };
  }
  return undefined;
}

/** What today's configuration makes of an identity. Nothing, if it no longer lets that user in. */
export function userOf(server: Config['server'], { name, groups }: Identity): User | undefined {
  const { oidc } = server;
  if (!groups) {
    const user = tokenUsers(server).find(({ caller }) => caller.name === name);
    return user && { caller: user.caller, secret: user.token };
  }
  const rights = oidc && rightsOf(oidc, groups);
  return rights && { caller: { name, ...rights }, secret: `${oidc.issuer} ${oidc.clientId} ${oidc.clientSecret}` };
}
