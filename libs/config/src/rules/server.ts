import { isLoopback } from '#http';
import { fault, warning, type Problem, type SettingPath } from '#settings';
import type { Config } from '../config';
import { guardsMetrics, LOCAL_CALLER, SERVER_TOKEN_USER, tokenUsers } from '../users';
import { unknownRoutes } from './route-names';

type Server = Config['server'];

/** Only a warning, since a user may still have to discard the work of a route that has been removed. */
function limitProblems(limit: string[] | undefined, known: string[], at: SettingPath): Problem[] {
  return unknownRoutes(limit, known).map((text) => warning(at, text));
}

function* userProblems({ token, users = {} }: Server, routeNames: string[]): Iterable<Problem> {
  const owners = new Map(token ? [[token, 'server.token']] : []);
  for (const [name, user] of Object.entries(users)) {
    const at = ['server', 'users', name];
    if (name === SERVER_TOKEN_USER || name === LOCAL_CALLER.name)
      yield fault(at, 'has a name that events use for callers without one. Choose another.');
    const owner = owners.get(user.token);
    if (owner) yield fault([...at, 'token'], `is the same as ${owner}. Give each user a token of their own.`);
    else owners.set(user.token, `that of ${name}`);
    yield* limitProblems(user.routes, routeNames, [...at, 'routes']);
  }
}

function* oidcProblems({ oidc }: Server, routeNames: string[]): Iterable<Problem> {
  if (!oidc) return;
  const at = ['server', 'oidc'];
  const { protocol, hostname } = new URL(oidc.issuer);
  if (protocol === 'http:' && !isLoopback(hostname))
    yield fault([...at, 'issuer'], 'must start with https://, unless the provider is on this machine.');
  const groups = [...oidc.roles.operator, ...oidc.roles.viewer];
  if (groups.length === 0) yield fault([...at, 'roles'], 'needs a group in operator or viewer, or nobody can sign in.');
  for (const [group, limit] of Object.entries(oidc.routes ?? {})) {
    if (!groups.includes(group))
      yield fault([...at, 'routes', group], 'is not a group of roles.operator or roles.viewer.');
    yield* limitProblems(limit, routeNames, [...at, 'routes', group]);
  }
}

export function* serverProblems(server: Server, routeNames: string[]): Iterable<Problem> {
  yield* userProblems(server, routeNames);
  yield* oidcProblems(server, routeNames);
  if (guardsMetrics(server) && tokenUsers(server).every(({ caller }) => caller.routes))
    yield warning(
      ['server'],
      'has no token for all routes, so nobody can read /metrics. Add a viewer for Prometheus, or set metrics: open.',
    );
}
