import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { RedisOptions } from 'ioredis';
import type { StoreConfig } from '#config';
import { errorText, FatalError, UsageError } from '#core';

export interface Address {
  host: string;
  port: number;
}

export type ClientOptions = Omit<RedisOptions, 'replyMapping' | 'tls'> & { tls?: ConnectionOptions };

const CONNECT_TIMEOUT_MS = 3000;

const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

function parseNode(node: string): Address {
  const colon = node.lastIndexOf(':');
  return { host: withoutBrackets(node.slice(0, colon)), port: Number(node.slice(colon + 1)) };
}

function parseUrl(text: string): { options: ClientOptions; secure: boolean; name: string } {
  try {
    const url = new URL(text);
    const login = { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
    const isSocket = url.protocol === 'unix:' && url.host === '' && url.pathname.length > 1;
    const db = Number(url.searchParams.get('db') ?? (isSocket ? 0 : url.pathname.slice(1)));
    if (Number.isInteger(db) && isSocket) {
      const path = decodeURIComponent(url.pathname);
      return { options: { path, db }, secure: false, name: path };
    }
    if (Number.isInteger(db) && /^(redis|valkey)s?:$/.test(url.protocol) && url.hostname !== '' && url.hash === '') {
      const options = { host: withoutBrackets(url.hostname), port: Number(url.port || 6379), db, ...login };
      return { options, secure: /^(redis|valkey)s:$/.test(url.protocol), name: `${url.hostname}:${options.port}` };
    }
  } catch {
    // The parser's own error quotes the URL, and so its password.
  }
  throw new UsageError(
    "The store's URL is not valid. Write redis://user:password@host:6379/0 (rediss:// for TLS) or " +
      'unix:///path/to/socket, and percent-encode characters such as / # ? % in the password.',
  );
}

/** Where the store is and how to get in, in the terms of ioredis. */
export class Endpoint {
  /** For messages. Holds no secret. */
  readonly name: string;
  readonly options: ClientOptions;
  /** The nodes to ask for a cluster's layout. Unset for the other topologies. */
  readonly seeds?: Address[];
  /** Every client holds this one object, so that all of them reconnect with renewed certificates. */
  private readonly tls: ConnectionOptions = {};

  constructor(private readonly config: StoreConfig) {
    let secure = config.tls !== undefined;
    let place: ClientOptions = {};
    if (config.cluster) {
      this.name = config.cluster.nodes.join(', ');
      this.seeds = config.cluster.nodes.map(parseNode);
    } else if (config.sentinel) {
      const { name, nodes, username, password } = config.sentinel;
      this.name = `${nodes.join(', ')} (Sentinel group ${name})`;
      place = {
        name,
        sentinels: nodes.map(parseNode),
        sentinelUsername: username ?? (password && 'default'),
        sentinelPassword: password,
        sentinelCommandTimeout: 1000,
        sentinelReconnectStrategy: () => 1000,
        failoverDetector: true,
        ...(secure && { sentinelTLS: this.tls, enableTLSForSentinelMode: true }),
      };
    } else {
      const url = parseUrl(config.url ?? '');
      this.name = url.name;
      place = url.options;
      secure ||= url.secure;
      if (place.host && !isIP(place.host)) this.tls.servername = place.host;
    }
    const password = config.password ?? place.password;
    this.options = {
      ...place,
      // Naming the default user keeps ioredis from printing a warning where the server asks for no password.
      username: config.username ?? (place.username || (password && 'default')),
      password,
      tls: secure ? this.tls : undefined,
      protocol: 2,
      connectTimeout: CONNECT_TIMEOUT_MS,
      disconnectTimeout: 100,
      disableClientInfo: true,
      maintNotifications: 'disabled',
    };
  }

  /** Reads the files of `store.tls` afresh. */
  loadCertificates(): void {
    for (const setting of ['ca', 'cert', 'key'] as const) {
      const file = this.config.tls?.[setting];
      try {
        if (file !== undefined) this.tls[setting] = readFileSync(file);
      } catch (error) {
        throw new FatalError(`Cannot read store.tls.${setting}: ${errorText(error)}. Correct the path or its rights.`);
      }
    }
  }
}
