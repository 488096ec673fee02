import { request, STATUS_CODES } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { errorText } from '#core';

/** A tunnel's share of the time for connecting, so that its failure comes first and names the proxy. */
const TUNNEL_TIME_SHARE = 0.9;

/** A proxy has not passed a request on. The text holds no secret. */
export class ProxyError extends Error {}

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === 'https:' ? 443 : 80);

function parse(written: string): URL | undefined {
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  // With a bare /, ? or # in a password, its start would be taken for the port, and shown.
  return url && /^https?:$/.test(url.protocol) && url.pathname + url.search + url.hash === '/' ? url : undefined;
}

/** The proxy in an environment variable, on the way to one server. A wrong value fails each connection. */
export class ProxyServer {
  /** For the proxy alone. */
  readonly headers: Record<string, string> = {};
  /** What its error pages might quote. */
  readonly secrets: string[] = [];
  /** Set if it takes whole requests in place of a tunnel. Most proxies refuse a tunnel for plain HTTP. */
  readonly forwardsAt?: URL;
  private readonly url?: URL;

  constructor(
    private readonly variable: string,
    private readonly target: URL,
  ) {
    const url = (this.url = parse(process.env[variable]?.trim() ?? ''));
    if (url?.protocol === 'http:' && target.protocol === 'http:') this.forwardsAt = url;
    if (!url?.username && !url?.password) return;
    const password = unescape(url.password);
    const credentials = Buffer.from(`${unescape(url.username)}:${password}`).toString('base64');
    this.headers['proxy-authorization'] = `Basic ${credentials}`;
    this.secrets = [credentials, password].filter(Boolean);
  }

  /** A connection to the target, on which nothing has been sent. Rejects with a ProxyError. */
  async openTunnel(timeoutMs: number): Promise<Socket> {
    const { url, target, variable } = this;
    if (!url) {
      throw new ProxyError(
        `${variable} must be like http://user:password@proxy:3128, or https://. In a user or password, write / as %2F, ? as %3F and # as %23`,
      );
    }
    const send = url.protocol === 'https:' ? (require('node:https') as typeof import('node:https')).request : request;
    const host = url.hostname.replace(/^\[|\]$/g, '');
    const path = `${target.hostname}:${portOf(target)}`;
    const headers = { ...this.headers, host: path, connection: 'keep-alive' };
    // Node would take the name in the proxy's certificate from the Host header.
    const servername = isIP(host) ? '' : host;
    const asking = send({ method: 'CONNECT', host, port: portOf(url), servername, path, headers, agent: false });
    const waitMs = Math.ceil(timeoutMs * TUNNEL_TIME_SHARE);
    const timer = setTimeout(() => asking.destroy(new Error(`no answer in ${waitMs} ms`)), waitMs);
    return new Promise<Socket>((resolve, reject) => {
      asking.on('error', (error) => reject(this.failure(error)));
      asking.on('connect', ({ statusCode = 0 }, socket) => {
        if (statusCode >= 200 && statusCode < 300) return resolve(socket);
        socket.destroy();
        reject(this.refusal(statusCode));
      });
      asking.end();
    }).finally(() => clearTimeout(timer));
  }

  failure(cause: unknown): ProxyError {
    return this.error(`gave no connection to ${this.target.host}: ${errorText(cause).trim()}`);
  }

  refusal(status: number): ProxyError {
    const advice = status === 407 ? `. Check the user and password in ${this.variable}` : '';
    return this.error(`answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()} for ${this.target.host}${advice}`);
  }

  private error(what: string): ProxyError {
    return new ProxyError(`the proxy ${this.url?.host} of ${this.variable} ${what}`);
  }
}
