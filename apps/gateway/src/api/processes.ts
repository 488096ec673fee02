import { outdatedAmong, serversOf, type RouteAdmin } from '#store';
import type { Process } from './schemas';
import { iso } from './views';

/** The live processes that serve any of a caller's routes. No other route is named. */
export async function processesOf(served: RouteAdmin[]): Promise<Process[]> {
  const [first] = served;
  const list = await first?.store.processes?.list(first.deadline());
  const names = served.map(({ route }) => route.name);
  if (!list) return [];
  const outdated = outdatedAmong(serversOf(list, names));
  return list.processes.flatMap((process) => {
    const { id, host, pid, roles, routes, once, startedAt, isLive, version, versionMs, refusal } = process;
    const shared = isLive ? names.filter((name) => routes.has(name)) : [];
    if (shared.length === 0) return [];
    return {
      ...{ id, host, pid, roles, routes: shared.length < names.length ? shared : undefined, once, startedAt, version },
      loadedAt: versionMs === undefined ? undefined : iso(versionMs),
      outdated: outdated.has(process) || undefined,
      refused: refusal && true,
    };
  });
}
