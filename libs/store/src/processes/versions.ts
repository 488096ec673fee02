import type { KnownProcess, ProcessList } from './processes';

/** The live servers that have any of these routes. */
export function serversOf({ processes }: ProcessList, routes: string[]): KnownProcess[] {
  return processes.filter((one) => one.isLive && !one.once && routes.some((name) => one.routes.has(name)));
}

/** Those of `servers` that share a route with one whose configuration came later, and since when that has been so. */
export function outdatedAmong(servers: KnownProcess[]): Map<KnownProcess, number> {
  const firstRunMs = new Map<string | undefined, number>();
  for (const { version, versionMs = 0 } of servers)
    firstRunMs.set(version, Math.min(versionMs, firstRunMs.get(version) ?? Infinity));
  const ageOf = ({ version }: KnownProcess) => firstRunMs.get(version) ?? 0;
  const outdated = new Map<KnownProcess, number>();
  for (const server of servers) {
    const newer = servers.filter(
      (other) => ageOf(other) > ageOf(server) && [...server.routes].some((name) => other.routes.has(name)),
    );
    if (newer.length > 0) outdated.set(server, Math.min(...newer.map(ageOf)));
  }
  return outdated;
}
