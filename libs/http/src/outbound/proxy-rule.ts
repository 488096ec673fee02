import { BlockList, isIP } from 'node:net';
import { isLoopback } from '../loopback';
import { portOf, ProxyServer } from './proxy-server';

/** The lower-case spelling wins, as in curl. */
const spellingOf = (variable: string): string | undefined =>
  [variable.toLowerCase(), variable].find((name) => process.env[name]?.trim());

const bare = (host: string): string => host.replace(/^\[|\]$|\.$/g, '');

/** `range` is an address, or a network such as `10.0.0.0/8`. */
function isInRange(address: string, range: string): boolean {
  const family = isIP(address);
  const [type, mostBits] = family === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const [, network = '', bits = mostBits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== family || Number(bits) > mostBits) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), type);
  return list.check(address, type);
}

function isExempt(url: URL, entry: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  const host = bare(url.hostname);
  return isIP(host) ? isInRange(host, bare(name)) : `.${host}`.endsWith(`.${bare(name).replace(/^\*?\./, '')}`);
}

export const isAnyProxySet = (): boolean => Boolean(spellingOf('HTTPS_PROXY') ?? spellingOf('HTTP_PROXY'));

/** The proxy that the environment names for this address, if requests to it do not go direct. */
export function proxyFor(address: string): ProxyServer | undefined {
  const url = new URL(address);
  const variable = spellingOf(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (!variable || isLoopback(url.hostname)) return undefined;
  const exemptions = process.env[spellingOf('NO_PROXY') ?? 'NO_PROXY']?.toLowerCase().match(/[^\s,]+/g) ?? [];
  return exemptions.some((entry) => isExempt(url, entry)) ? undefined : new ProxyServer(variable, url);
}

/** To follow an error status from this address, if the status may be a proxy's own. */
export function proxyNote(address: string): string {
  const proxy = proxyFor(address);
  return proxy?.forwardsAt ? ` (through the proxy ${proxy.forwardsAt.host})` : '';
}
