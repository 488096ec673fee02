import { pushUseOf } from '#connectors';
import { isLoopback } from '#http';
import type { Config } from './config';
import { requiresSignIn } from './users';

/** What would be open to anyone who can reach `host`. Empty if it is safe to listen there. */
export function exposureProblems({ server, routes }: Config, host: string): string[] {
  if (isLoopback(host)) return [];
  const remedies = [
    ...(requiresSignIn(server)
      ? []
      : ['set server.token, server.users or server.oidc to guard the API and the console']),
    ...routes.flatMap(({ name, from }) => from.flatMap((source) => pushUseOf(source)?.exposure?.(source, name) ?? [])),
  ];
  return remedies.map((remedy) => `Other machines can reach ${host || 'every address'}, so ${remedy}.`);
}
