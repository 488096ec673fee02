import { createHmac } from 'node:crypto';
import type * as Client from 'openid-client' with { 'resolution-mode': 'import' };
import type { OidcConfig } from '#config';
import { errorText, type Log } from '#core';
import { fetchByProxyRule, HttpProblem } from '#http';
import { valueAt } from '#settings';
import type { Identity } from './users';

const TIMEOUT_SECONDS = 10;
const REDISCOVER_MS = 600_000;
const MOST_NAME_CHARACTERS = 200;

type Claims = Record<string, unknown>;

interface Discovered {
  client: typeof Client;
  configuration: Client.Configuration;
}

async function discover({ issuer, clientId, clientSecret }: OidcConfig): Promise<Discovered> {
  const client = await import('openid-client');
  const authenticate: Client.ClientAuth = (server, ...rest) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (takesBasic ? client.ClientSecretBasic : client.ClientSecretPost)(clientSecret)(server, ...rest);
  };
  // The configuration allows plain HTTP only on loopback.
  const execute = issuer.startsWith('http:') ? [client.allowInsecureRequests] : [];
  const send: Client.CustomFetch = (url, init) => fetchByProxyRule(url, init, TIMEOUT_SECONDS * 1000);
  const options = { execute, timeout: TIMEOUT_SECONDS, [client.customFetch]: send };
  return { client, configuration: await client.discovery(new URL(issuer), clientId, undefined, authenticate, options) };
}

/** A claim's own name may hold dots, as those in the form of a URL do. */
function claimOf(claims: Claims, name: string): unknown {
  return claims[name] ?? valueAt(claims, name.split('.'));
}

/** The parts of the library's errors that are shown. They also carry the provider's whole answer, which may hold tokens. */
interface ProviderError {
  error?: string;
  error_description?: string;
  cause?: Error | Response | { parameters: ProviderError }[] | { attribute?: string; body?: { issuer?: string } };
}

function causeOf(failure: unknown): string {
  const { cause } = failure as ProviderError;
  // An error of OAuth comes in the answer's body, or in its WWW-Authenticate header.
  const { error, error_description: description } =
    (Array.isArray(cause) && cause[0]?.parameters) || (failure as ProviderError);
  if (error) {
    const advice = error === 'invalid_client' ? '. Check clientId and clientSecret under server.oidc' : '';
    return (description ? `${error} (${description})` : error) + advice;
  }
  if (cause instanceof Response) return `${errorText(failure)}: ${cause.url} answered ${cause.status}`;
  if (cause instanceof Object && 'attribute' in cause && cause.attribute === 'issuer')
    return `it gives its issuer as ${cause.body?.issuer}`;
  return errorText(failure) + (cause instanceof Error ? `: ${errorText(cause)}` : '');
}

/**
 * OpenID Connect's code flow. The browser's tab keeps a random `attempt`, from which the state, the nonce and PKCE's
 * verifier are derived. So any replica can finish a sign-in, only for that tab, and nothing is stored before it succeeds.
 */
export class Provider {
  private discovery?: { result: Promise<Discovered>; untilMs: number };

  constructor(
    private readonly settings: OidcConfig,
    private readonly log: Log,
  ) {}

  async authorizationUrl(attempt: string, redirectUri: string): Promise<string> {
    const { client, configuration } = await this.discovered();
    const { scopes, roles } = this.settings;
    const offered = configuration.serverMetadata().scopes_supported ?? ['profile', 'email'];
    const wanted = scopes ?? ['profile', 'email', roles.claim].filter((scope) => offered.includes(scope));
    return client.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: [...new Set(['openid', ...wanted])].join(' '),
      state: this.derived('state', attempt),
      nonce: this.derived('nonce', attempt),
      code_challenge: await client.calculatePKCECodeChallenge(this.derived('verifier', attempt)),
      code_challenge_method: 'S256',
    }).href;
  }

  /** `callback` is the address to which the provider has sent the browser back. Refuses a user who has no role. */
  async identify(attempt: string, callback: URL): Promise<Identity> {
    const { roles } = this.settings;
    const claims = await this.claims(attempt, callback);
    const name = this.nameIn(claims) ?? String(claims.sub);
    const held: unknown[] = [claimOf(claims, roles.claim) ?? []].flat();
    const groups = [...new Set([...roles.operator, ...roles.viewer])].filter((group) => held.includes(group));
    const who = { actor: name, subject: claims.sub };
    if (groups.length === 0) {
      this.log.warn({ ...who, claims: Object.keys(claims) }, 'A user without a role has tried to sign in');
      const why = held.length > 0 ? 'is in no group of server.oidc.roles' : `came without a "${roles.claim}" claim`;
      throw new HttpProblem(403, `${name} ${why}, and so has no access.`);
    }
    this.log.info({ ...who, groups }, 'A user has signed in');
    return { name, groups };
  }

  private nameIn(claims: Claims): string | undefined {
    const { nameClaim } = this.settings;
    return (nameClaim ? [nameClaim] : ['preferred_username', 'email'])
      .map((claim) => claimOf(claims, claim))
      .find((value): value is string => typeof value === 'string' && value !== '')
      ?.slice(0, MOST_NAME_CHARACTERS);
  }

  /** Those of the ID token. Some providers keep all but the subject for their UserInfo endpoint. */
  private async claims(attempt: string, callback: URL): Promise<Claims> {
    const expectedState = this.derived('state', attempt);
    if (callback.searchParams.get('state') !== expectedState)
      throw new HttpProblem(400, 'This sign-in was not started in this tab. Sign in again.');
    const { client, configuration } = await this.discovered();
    try {
      const tokens = await client.authorizationCodeGrant(configuration, callback, {
        expectedState,
        expectedNonce: this.derived('nonce', attempt),
        pkceCodeVerifier: this.derived('verifier', attempt),
      });
      const claims = tokens.claims() as Client.IDToken;
      const isComplete = this.nameIn(claims) && claimOf(claims, this.settings.roles.claim);
      if (isComplete || !configuration.serverMetadata().userinfo_endpoint) return claims;
      return { ...(await client.fetchUserInfo(configuration, tokens.access_token, claims.sub)), ...claims };
    } catch (error) {
      const isRefusal = error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError;
      throw this.problem(isRefusal ? 403 : 502, 'The provider did not sign you in', error);
    }
  }

  /** Asked only when someone signs in, so that a provider which is away keeps nothing else from working. */
  private discovered(): Promise<Discovered> {
    if (this.discovery && performance.now() < this.discovery.untilMs) return this.discovery.result;
    const result = discover(this.settings).catch((error: unknown) => {
      this.discovery = undefined;
      throw this.problem(502, 'The provider of server.oidc.issuer cannot be used', error);
    });
    this.discovery = { result, untilMs: performance.now() + REDISCOVER_MS };
    return result;
  }

  private problem(status: number, text: string, error: unknown): HttpProblem {
    const cause = causeOf(error);
    this.log.warn({ cause }, 'A sign-in has failed');
    return new HttpProblem(status, `${text}: ${cause}.`);
  }

  private derived(purpose: 'state' | 'nonce' | 'verifier', attempt: string): string {
    return createHmac('sha256', this.settings.clientSecret).update(`${purpose} ${attempt}`).digest('base64url');
  }
}
