import { BlockList, isIP } from 'node:net';
import type { Config } from './config';

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  const family = isIP(address);
  if (family === 0) return address.toLowerCase() === 'localhost';
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return loopback.check(address, family === 6 ? 'ipv6' : 'ipv4');
}

/** What would be open to anyone who can reach `host`. Empty if it is safe to listen there. */
export function exposureProblems(config: Config, host: string): string[] {
  if (isLoopback(host)) return [];
  const reachable = `Other machines can reach ${host || 'every address'}`;
  const open = config.routes.filter(({ from }) =>
    from.some((source) => source.kind === 'http' && !source.token && !source.public),
  );
  return [
    ...(config.server.token ? [] : [`${reachable}, so set server.token to guard the API and the console.`]),
    ...open.map(({ name }) => `${reachable}, so give the http source of route ${name} a token, or public: true.`),
  ];
}
