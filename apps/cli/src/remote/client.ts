import { errorText, FatalError, UsageError } from '#core';
import type { Api } from '#gateway';
import type { Option } from '../options';
import { asText } from '../terminal';

/** The options of every command that works through the API. */
export const remoteOptions = {
  url: { description: 'A gateway', value: 'URL', variable: 'MILLRACE_URL', default: 'http://127.0.0.1:7400' },
  token: { description: 'server.token, or yours of server.users', value: 'TOKEN', variable: 'MILLRACE_TOKEN' },
  json: { description: 'Print JSON, for scripts' },
} as const satisfies Record<string, Option>;

/** A gateway could not be reached, or stopped answering. */
export class UnreachableError extends FatalError {}

type Query = Record<string, string | number | undefined>;

/** A path with each value encoded as one segment. */
export function at(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export class Client {
  private readonly base: string;
  private readonly headers: Record<string, string>;

  constructor({ url, token }: { url: string; token?: string }) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password)
      throw new UsageError('--url must be like http://127.0.0.1:7400, with no user or password.');
    if (token !== undefined && /[^ -~]/.test(token.trim()))
      throw new UsageError('The token has characters that a header cannot carry.');
    this.base = parsed.origin + parsed.pathname.replace(/\/+$/, '');
    this.headers = token === undefined ? {} : { authorization: `Bearer ${token.trim()}` };
  }

  /** Gives any answer, whatever its status. */
  async fetch(
    path: string,
    init: { method?: string; body?: string | Buffer; headers?: Record<string, string> } = {},
  ): Promise<Response> {
    try {
      return await fetch(this.base + path, {
        ...init,
        headers: { ...this.headers, ...init.headers },
        redirect: 'manual',
      });
    } catch (error) {
      const cause = errorText((error as Error).cause ?? error);
      throw new UnreachableError(
        `Cannot reach ${this.base}: ${cause}. Is "millrace run" running there? --url names another address.`,
      );
    }
  }

  async get<Reply>(path: string, query?: Query): Promise<Reply> {
    return this.json(await this.download(path, query));
  }

  async post<Reply>(path: string, body: object = {}, more?: Record<string, string>): Promise<Reply> {
    const headers = { 'content-type': 'application/json', ...more };
    return this.json(await accepted(await this.fetch(path, { method: 'POST', body: JSON.stringify(body), headers })));
  }

  /** For a call whose answer of status 422 has the members of `Reply` too. */
  async postOrRefused<Reply>(path: string): Promise<Reply> {
    const response = await this.fetch(path, { method: 'POST' });
    return this.json(response.status === 422 ? response : await accepted(response));
  }

  async download(path: string, query: Query = {}): Promise<Response> {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return accepted(await this.fetch(given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path));
  }

  /** Follows `next` until it has `most` entries. Its own `next` says that there are more. */
  async list<Page extends { entries: unknown[]; next?: string }>(
    path: string,
    query: Query,
    most = Infinity,
  ): Promise<Page> {
    const entries: unknown[] = [];
    let page: Page | undefined;
    do {
      page = await this.get<Page>(path, { ...query, next: page?.next, limit: Math.min(1000, most - entries.length) });
      entries.push(...page.entries);
    } while (page.next && entries.length < most);
    return { ...page, entries };
  }

  private async json<Reply>(response: Response): Promise<Reply> {
    try {
      return (await response.json()) as Reply;
    } catch {
      throw new UnreachableError(`${this.base} did not answer with JSON. Is it a Millrace gateway?`);
    }
  }
}

export async function problemText(response: Response): Promise<string> {
  const problem = (await response.json().catch(() => undefined)) as Partial<Api.Problem> | undefined;
  const hint = response.headers.get('www-authenticate')?.includes('Bearer')
    ? ' Give it with --token or MILLRACE_TOKEN.'
    : '';
  return asText(
    typeof problem?.detail === 'string'
      ? problem.detail + hint
      : `The answer was ${response.status} ${response.statusText}.`,
  );
}

async function accepted(response: Response): Promise<Response> {
  if (response.ok) return response;
  throw new (response.status === 503 ? UnreachableError : FatalError)(await problemText(response));
}
