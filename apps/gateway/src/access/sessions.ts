import type { IncomingHttpHeaders } from 'node:http';
import { Inject, Injectable } from '@nestjs/common';
import type { Caller, Config } from '#config';
import { bearerToken, storeAway } from '#http';
import { CONFIG } from '#runtime';
import { Sessions, Store } from '#store';
import { sessionCookie, sessionCookies } from './cookies';
import { credential, sessionOf, type CredentialKind, type Session } from './credentials';
import { userOf, type Identity, type User } from './users';

const LIFE_SECONDS = 12 * 3600;
const MOST_SESSIONS = 10_000;
const MOST_SESSIONS_OF_A_USER = 1000;

export interface SignedIn {
  caller: Caller;
  /** A value for Set-Cookie. */
  cookie: string;
  key: string;
}

/** One session for each browser and user. Its credentials count for as long as the store lists its id. */
@Injectable()
export class BrowserSessions {
  private readonly sessions: Sessions;

  constructor(
    private readonly store: Store,
    @Inject(CONFIG) private readonly config: Config,
  ) {
    const limits = { lifeMs: LIFE_SECONDS * 1000, most: MOST_SESSIONS, mostOfOne: MOST_SESSIONS_OF_A_USER };
    this.sessions = new Sessions(store.connection, config.store.prefix, limits);
  }

  /** Whose live session a request carries. */
  async callerOf(headers: IncomingHttpHeaders, onlyReads: boolean): Promise<Caller | undefined> {
    for (const { id, caller } of this.sessionsIn(headers, onlyReads ? ['key', 'cookie'] : ['key']))
      if (await this.reachable().isLive(id)) return caller;
    return undefined;
  }

  /** For a user who has just proved who they are. The browser's other tabs of that user stay in the same session. */
  async signIn(headers: IncomingHttpHeaders, identity: Identity): Promise<SignedIn> {
    const earlier = this.sessionsIn(headers, ['cookie']).find(
      (session) => JSON.stringify(session.identity) === JSON.stringify(identity),
    );
    const goesOn = earlier && (await this.reachable().prolong(earlier.id, identity.name));
    return this.credentials(headers, goesOn ? earlier.id : await this.reachable().start(identity.name), identity);
  }

  hasKey(headers: IncomingHttpHeaders): boolean {
    return this.sessionsIn(headers, ['key']).length > 0;
  }

  /**
   * For a request with a key. Gives nothing if its session has ended. One that came from the provider is not prolonged,
   * since only a new sign-in shows that the user still has their groups.
   */
  async prolong(headers: IncomingHttpHeaders): Promise<SignedIn | undefined> {
    const [session] = this.sessionsIn(headers, ['key']);
    if (!session) return undefined;
    const { id, identity } = session;
    const isLive = await (identity.groups ? this.reachable().isLive(id) : this.reachable().prolong(id, identity.name));
    return isLive ? this.credentials(headers, id, identity) : undefined;
  }

  /** Gives the value for Set-Cookie that removes the cookie. */
  async signOut(headers: IncomingHttpHeaders): Promise<string> {
    const ids = this.sessionsIn(headers, ['key', 'cookie']).map(({ id }) => id);
    if (ids.length > 0) await this.reachable().end(ids);
    return sessionCookie(headers, '', 0);
  }

  private credentials(headers: IncomingHttpHeaders, id: string, identity: Identity): SignedIn {
    const user = userOf(this.config.server, identity) as User;
    const cookie = sessionCookie(headers, credential('cookie', id, identity, user), LIFE_SECONDS);
    return { caller: user.caller, cookie, key: credential('key', id, identity, user) };
  }

  private sessionsIn(headers: IncomingHttpHeaders, kinds: CredentialKind[]): Session[] {
    return kinds.flatMap((kind) =>
      (kind === 'key' ? [bearerToken(headers.authorization) ?? ''] : sessionCookies(headers)).flatMap(
        (text) => sessionOf(this.config.server, kind, text) ?? [],
      ),
    );
  }

  private reachable(): Sessions {
    if (!this.store.connection.ready) throw storeAway(this.store.connection);
    return this.sessions;
  }
}
