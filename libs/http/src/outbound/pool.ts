import type { Socket } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import type { buildConnector, Dispatcher } from 'undici';
import { proxyFor } from './proxy-rule';
import type { ProxyServer } from './proxy-server';

export interface PoolSettings {
  connections: number;
  connectTimeoutMs: number;
  /** Asked for each new connection. It applies to the server, and not to a proxy. */
  tls?: () => Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>;
}

/** Addresses each request to a proxy that forwards it. The proxy's demand for a password becomes an error. */
function forwarding(proxy: ProxyServer, { origin, host }: URL): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    const given = (
      Array.isArray(options.headers) ? options.headers : Object.entries(options.headers ?? {}).flat()
    ) as string[];
    const hasHost = given.some((name, at) => at % 2 === 0 && name.toLowerCase() === 'host');
    const headers = [...given, ...(hasHost ? [] : ['host', host]), ...Object.entries(proxy.headers).flat()];
    return dispatch(
      { ...options, path: origin + options.path, headers },
      {
        onRequestStart: (...args) => handler.onRequestStart?.(...args),
        onResponseStart(controller, status, ...rest) {
          if (status === 407) controller.abort(proxy.refusal(status));
          else handler.onResponseStart?.(controller, status, ...rest);
        },
        onResponseData: (...args) => handler.onResponseData?.(...args),
        onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
        onResponseError: (...args) => handler.onResponseError?.(...args),
      },
    );
  };
}

/** Kept-alive connections to one origin, direct or through its proxy. The caller limits the time of each request. */
export function openPool(origin: string, { connections, connectTimeoutMs, tls }: PoolSettings): Dispatcher {
  const undici = require('undici') as typeof import('undici');
  const proxy = proxyFor(origin);

  async function connectTo(options: buildConnector.Options) {
    const connector = undici.buildConnector({ timeout: connectTimeoutMs, ...tls?.() });
    const httpSocket = proxy && !proxy.forwardsAt ? await proxy.openTunnel(connectTimeoutMs) : undefined;
    if (httpSocket && options.protocol === 'http:') return httpSocket;
    return new Promise<Socket>((resolve, reject) =>
      connector({ ...options, httpSocket }, (error, socket) => {
        if (error) reject(proxy?.forwardsAt ? proxy.failure(error) : error);
        else resolve(socket);
      }),
    );
  }

  const pool = new undici.Pool(proxy?.forwardsAt?.origin ?? origin, {
    connections,
    connect(options, done) {
      connectTo(options).then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      );
    },
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return proxy?.forwardsAt ? pool.compose(forwarding(proxy, new URL(origin))) : pool;
}

/** As `fetch`, but through the address's proxy if it has one. It follows no redirect. */
export async function fetchByProxyRule(url: string, init: RequestInit, connectTimeoutMs: number): Promise<Response> {
  const pool = proxyFor(url) && openPool(new URL(url).origin, { connections: 1, connectTimeoutMs });
  try {
    // Node's types are those of its own, older undici.
    return await fetch(url, { ...init, redirect: 'manual', dispatcher: pool as unknown as RequestInit['dispatcher'] });
  } finally {
    // This waits until the body has been read.
    void pool?.close();
  }
}
