import type { Dispatcher } from 'undici';
import { errorText, ItemError } from '#core';
import { proxyNote, retryAfterMs } from '#http';
import type { Delivery, Outcome, Sending, Transport } from '../../sending/sender';
import { errorAnswer, excerpt, secretsOf, statusText } from './answer';
import { exchange, isSuccess, openTargetPool, type Request, type Response } from './exchange';
import { basicCredentials, TokenSource } from './oauth2';
import { pathTemplate } from './path';
import type { HttpTarget } from './settings';

const REFUSALS = [400, 413, 422];
/** The statuses below 500 that ask for another try. */
const TRY_AGAIN = [408, 423, 425, 429];

class HttpSender implements Transport {
  private readonly pool: Dispatcher;
  private readonly pathFor: ReturnType<typeof pathTemplate>;
  private readonly headers: string[];
  private readonly setsContentType: boolean;
  private readonly secrets: string[];
  private readonly proxyNote: string;
  private readonly tokens?: TokenSource;

  constructor(
    private readonly target: HttpTarget,
    concurrency: number,
  ) {
    const url = new URL(target.url);
    const { basic, bearer, oauth2 } = target.auth ?? {};
    const configured = Object.keys(target.headers).map((name) => name.toLowerCase());
    this.pool = openTargetPool(url.origin, target, concurrency);
    this.pathFor = pathTemplate(url, Object.keys(target.params ?? {}));
    this.secrets = secretsOf(target);
    this.proxyNote = proxyNote(url.origin);
    this.setsContentType = !configured.includes('content-type');
    this.headers = Object.entries(target.headers).flat();
    if (!configured.includes('user-agent')) this.headers.push('user-agent', 'millrace');
    if (bearer) this.headers.push('authorization', `Bearer ${bearer}`);
    if (oauth2) this.tokens = new TokenSource(oauth2, target, this.secrets);
    if (basic) {
      const credentials = basicCredentials(basic.user, basic.password);
      this.headers.push('authorization', `Basic ${credentials}`);
      this.secrets.push(credentials);
    }
  }

  async send(deliveries: Delivery[], sending: Sending): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const delivery of deliveries) {
      if (outcomes.length > 0 && !sending.mayGoOn()) break;
      let outcome: Outcome;
      try {
        const path = this.pathFor(delivery.params);
        const token = this.tokens && (this.tokens.current ?? (await this.tokens.renew(sending.signal)));
        outcome = this.outcomeOf(await exchange(this.pool, this.requestFor(delivery, path, token, sending)), token);
      } catch (error) {
        outcome = this.outcomeOfError(error);
      }
      outcomes.push(outcome);
      if (outcome.kind !== 'delivered') break;
    }
    return outcomes;
  }

  async close(): Promise<void> {
    await Promise.all([this.pool.destroy(), this.tokens?.close()]);
  }

  private requestFor(delivery: Delivery, path: string, token: string | undefined, sending: Sending): Request {
    const { method, timeout: timeoutMs, maxResponseBytes } = this.target;
    const body = method === 'GET' ? undefined : delivery.body;
    const headers = this.headersFor(delivery, body !== undefined, token);
    const { sizeBytes } = delivery;
    const onSent = () => sending.onSent();
    return { method, path, headers, body, sizeBytes, timeoutMs, maxResponseBytes, signal: sending.signal, onSent };
  }

  private outcomeOfError(error: unknown): Outcome {
    if (error instanceof ItemError) return { kind: 'refused', answer: error.message };
    return { kind: 'failed', answer: excerpt(errorText(error), this.secrets) };
  }

  private headersFor(delivery: Delivery, hasBody: boolean, token?: string): string[] {
    const [count, key] = [String(delivery.count), encodeURIComponent(delivery.key.toWellFormed())];
    const headers = [...this.headers, 'idempotency-key', delivery.id, 'millrace-count', count, 'millrace-key', key];
    const { wrapper } = delivery;
    const { contentType } = wrapper && !wrapper.contentEncoding ? wrapper : delivery;
    if (hasBody && this.setsContentType) headers.push('content-type', contentType);
    if (hasBody && wrapper?.contentEncoding) headers.push('content-encoding', wrapper.contentEncoding);
    if (token) headers.push('authorization', `Bearer ${token}`);
    return headers;
  }

  private outcomeOf(response: Response, token?: string): Outcome {
    const { status, body, flaw } = response;
    const { accept, refuse } = this.target;
    const isErrorPage = !isSuccess(status);
    if (isErrorPage ? accept.includes(status) : !refuse.includes(status)) {
      const outcome: Outcome =
        flaw === undefined
          ? { kind: 'delivered', answer: statusText(status), response: body }
          : { kind: 'delivered', answer: `${statusText(status)}; the response was not read: ${flaw}` };
      return isErrorPage ? { ...outcome, isErrorPage } : outcome;
    }
    // The new token is used by the next attempt and not at once, because every request counts toward the rate.
    const renews = status === 401 && token !== undefined;
    if (renews) this.tokens?.discard(token);
    const answer = errorAnswer(response, token ? [...this.secrets, token] : this.secrets) + this.proxyNote;
    if (REFUSALS.includes(status) || refuse.includes(status)) return { kind: 'refused', answer };
    const waitMs = retryAfterMs(response.headers);
    const lasting = status < 500 && !TRY_AGAIN.includes(status) && !renews && waitMs === undefined;
    return { kind: 'failed', answer, retryAfterMs: waitMs, status: statusText(status), lasting };
  }
}

/** Sends each delivery as one request, over at most `concurrency` connections. */
export function createHttpSender(target: HttpTarget, { concurrency }: { concurrency: number }): Transport {
  return new HttpSender(target, concurrency);
}
