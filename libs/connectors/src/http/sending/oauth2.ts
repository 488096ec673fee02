import { rootCertificates } from 'node:tls';
import type { Dispatcher } from 'undici';
import { errorText, MiB, steadyNow, untilAborted } from '#core';
import { proxyNote } from '#http';
import { errorAnswer } from './answer';
import { exchange, isSuccess, openTargetPool, type Response } from './exchange';
import type { HttpTarget } from './settings';

type Settings = NonNullable<NonNullable<HttpTarget['auth']>['oauth2']>;

const RENEW_EARLY_MS = 60_000;

export const basicCredentials = (user: string, password: string): string =>
  Buffer.from(`${user}:${password}`).toString('base64');

function parseGrant(body: Buffer): { access_token?: unknown; expires_in?: unknown } {
  try {
    return { ...(JSON.parse(new TextDecoder().decode(body)) as object) };
  } catch {
    // The parser's error quotes the body, which may hold a token.
    return {};
  }
}

/** One access token from the client credentials grant, shared by all requests of a sender. */
export class TokenSource {
  private readonly url: URL;
  private readonly pool: Dispatcher;
  private token?: string;
  private renewAtMs = 0;
  private renewal?: Promise<string>;

  constructor(
    private readonly settings: Settings,
    private readonly target: HttpTarget,
    private readonly secrets: string[],
  ) {
    this.url = new URL(settings.tokenUrl);
    // A receiver with a private authority often takes its tokens from a public service.
    this.pool = openTargetPool(this.url.origin, target, 1, rootCertificates);
  }

  /** The token, unless it is close to its end. */
  get current(): string | undefined {
    return steadyNow() < this.renewAtMs ? this.token : undefined;
  }

  /** Callers share one request to the token service, which goes on when one of them gives up. */
  renew(signal: AbortSignal): Promise<string> {
    this.renewal ??= this.fetch()
      .catch((error: unknown) => {
        throw new Error(`No OAuth2 token from ${this.url.host}: ${errorText(error)}`);
      })
      .finally(() => (this.renewal = undefined));
    return untilAborted(this.renewal, signal, () => new Error('the transfer was stopped'));
  }

  /** After a 401. A late one, for a token that is already replaced, changes nothing. */
  discard(token: string): void {
    if (token === this.token) this.renewAtMs = 0;
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }

  private async fetch(): Promise<string> {
    const { clientId, clientSecret } = this.settings;
    const askedAtMs = steadyNow();
    const basic = basicCredentials(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
    let response = await this.ask(['authorization', `Basic ${basic}`], {});
    // RFC 6749 has two ways to present the secret, and a client is often registered for only one.
    if (response.status === 400 || response.status === 401) {
      response = await this.ask([], { client_id: clientId, client_secret: clientSecret });
    }
    if (!isSuccess(response.status))
      throw new Error(errorAnswer(response, [...this.secrets, basic]) + proxyNote(this.url.origin));
    const { access_token: token, expires_in: lifeSeconds } = parseGrant(response.body);
    if (typeof token !== 'string' || token === '') throw new Error('its answer has no access_token. Check tokenUrl.');
    const lifeMs = Number(lifeSeconds) * 1000 || Infinity;
    this.renewAtMs = askedAtMs + lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 2);
    return (this.token = token);
  }

  private ask(headers: string[], fields: Record<string, string>): Promise<Response> {
    const { scope, params } = this.settings;
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      ...(scope && { scope }),
      ...params,
      ...fields,
    });
    return exchange(this.pool, {
      method: 'POST',
      path: this.url.pathname + this.url.search,
      headers: [...headers, 'content-type', 'application/x-www-form-urlencoded', 'accept', 'application/json'],
      body: Buffer.from(form.toString()),
      timeoutMs: this.target.timeout,
      maxResponseBytes: MiB,
    });
  }
}
