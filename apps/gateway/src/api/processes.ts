import type { RouteAdmin } from '#store';
import type { Process } from './schemas';

/** The live processes that serve any of a caller's routes. No other route is named. */
export async function processesOf(served: RouteAdmin[]): Promise<Process[]> {
  const [first] = served;
  const list = await first?.store.processes?.list(first.deadline());
  const names = served.map(({ route }) => route.name);
  return (list?.processes ?? []).flatMap(({ id, host, pid, roles, routes, once, startedAt, isLive }) => {
    const shared = isLive ? names.filter((name) => routes.has(name)) : [];
    if (shared.length === 0) return [];
    return { id, host, pid, roles, routes: shared.length < names.length ? shared : undefined, once, startedAt };
  });
}
