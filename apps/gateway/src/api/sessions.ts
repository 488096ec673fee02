import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { secretMatcher, storeAway } from '#http';
import { Sessions, type Connection } from '#store';

const COOKIE = 'millrace_session';
const LIFE_SECONDS = 12 * 3600;
const MOST_SESSIONS = 10_000;

/**
 * A browser adds the `cookie` to links and shares it between tabs, so that only reads. The `key` is sent like the token
 * by a tab in which the token was typed, and also acts.
 */
type Credential = 'cookie' | 'key';

const PATTERNS = { cookie: new RegExp(`(?:^|; *)${COOKIE}=(\\w+)\\.([\\w-]+)`), key: /^bearer +(\w+)\.([\w-]+)$/i };

function cookieHeader(headers: IncomingHttpHeaders, value: string, seconds: number): string {
  const secure = headers.origin?.startsWith('https:') || headers['x-forwarded-proto'] === 'https';
  return `${COOKIE}=${value}; Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Strict${secure ? '; Secure' : ''}`;
}

/**
 * One session for each browser. Its credentials are its id, signed with the token, and count for as long as the store
 * lists that id. So the store holds nothing that lets anyone in, and a new token ends every session.
 */
export class BrowserSessions {
  private readonly sessions: Sessions;

  constructor(
    private readonly token: string,
    private readonly connection: Connection,
    prefix: string,
  ) {
    const limits = { lifeMs: LIFE_SECONDS * 1000, most: MOST_SESSIONS };
    this.sessions = new Sessions(connection, prefix, limits);
  }

  async admits(headers: IncomingHttpHeaders, onlyReads: boolean): Promise<boolean> {
    for (const id of this.idsIn(headers, onlyReads ? ['key', 'cookie'] : ['key']))
      if (await this.reachable().isLive(id)) return true;
    return false;
  }

  /**
   * For a request with the token or a key: prolongs the browser's session, or starts one. Gives nothing for a key whose
   * session has ended, since only the token signs in.
   */
  async signIn(headers: IncomingHttpHeaders): Promise<{ cookie: string; key: string } | undefined> {
    const [byKey] = this.idsIn(headers, ['key']);
    let id = byKey ?? this.idsIn(headers, ['cookie'])[0];
    if (!id || !(await this.reachable().prolong(id))) {
      if (byKey) return undefined;
      id = await this.reachable().start();
    }
    const signed = (kind: Credential) => `${id}.${this.signature(kind, id)}`;
    return { cookie: cookieHeader(headers, signed('cookie'), LIFE_SECONDS), key: signed('key') };
  }

  /** Gives the header that removes the cookie. */
  async signOut(headers: IncomingHttpHeaders): Promise<string> {
    const ids = this.idsIn(headers, ['key', 'cookie']);
    if (ids.length > 0) await this.reachable().end(ids);
    return cookieHeader(headers, '', 0);
  }

  /** Those whose signature holds, whether or not they are live. */
  private idsIn({ cookie = '', authorization = '' }: IncomingHttpHeaders, kinds: Credential[]): string[] {
    return kinds.flatMap((kind) => {
      const [, id, signature = ''] = PATTERNS[kind].exec(kind === 'key' ? authorization : cookie) ?? [];
      return id && secretMatcher(this.signature(kind, id))(signature) ? id : [];
    });
  }

  private signature(kind: Credential, id: string): string {
    return createHmac('sha256', this.token).update(`${kind} ${id}`).digest('base64url');
  }

  private reachable(): Sessions {
    if (!this.connection.ready) throw storeAway(this.connection);
    return this.sessions;
  }
}
