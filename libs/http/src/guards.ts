import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isLoopback } from './loopback';
import { HttpProblem } from './problem';

/** Gives the reason to turn a request away, if there is one. */
export type Guard = (headers: IncomingHttpHeaders) => HttpProblem | undefined;

/** Digests have one length, so comparing them says nothing of the secret's. */
export function secretMatcher(secret: string): (given: string) => boolean {
  const expected = hash('sha256', secret, 'buffer');
  return (given) => timingSafeEqual(hash('sha256', given, 'buffer'), expected);
}

export function bearerToken(authorization = ''): string | undefined {
  return /^bearer /i.test(authorization) ? authorization.slice(7).trim() : undefined;
}

export function tokenNeeded(whose: string): HttpProblem {
  return new HttpProblem(
    401,
    `Send ${whose} as "Authorization: Bearer <token>".`,
    {},
    { 'www-authenticate': 'Bearer' },
  );
}

export function tokenGuard(token: string, whose: string): Guard {
  const matches = secretMatcher(token);
  const refusal = tokenNeeded(whose);
  return ({ authorization }) => (matches(bearerToken(authorization) ?? '') ? undefined : refusal);
}

/** HTTP Basic. With `bearer`, a request that passes that guard is let in too. */
export function basicGuard(
  { user, password }: { user: string; password: string },
  realm: string,
  bearer?: Guard,
): Guard {
  const pair = `${user}:${password}`;
  // Older clients send Latin-1, whatever the challenge asks for.
  const spellings = [Buffer.from(pair).toString('latin1'), pair].map(secretMatcher);
  const refusal = new HttpProblem(
    401,
    `Send the route's user and password by HTTP Basic${bearer ? ', or its token as "Authorization: Bearer <token>"' : ''}.`,
    {},
    { 'www-authenticate': `Basic realm="${realm}", charset="UTF-8"${bearer ? ', Bearer' : ''}` },
  );
  return (headers) => {
    const encoded = /^basic +([a-z\d+/]+=*)$/i.exec(headers.authorization ?? '')?.[1];
    if (!encoded) return bearer && !bearer(headers) ? undefined : refusal;
    const given = Buffer.from(encoded, 'base64').toString('latin1');
    return spellings.some((matches) => matches(given)) ? undefined : refusal;
  };
}

/**
 * Without a token, only this machine's own programs may call. A web page in a browser here could too, directly or through
 * a name that it points at loopback, and gives itself away by its Origin or Host.
 */
export function localGuard(): Guard {
  const refusal = new HttpProblem(
    403,
    'Without a token, requests must be made to a loopback address, and not by a page of another site.',
  );
  let knownHost: string | undefined;
  return ({ host = 'localhost', origin }) => {
    if (host !== knownHost && !isLoopback(host.replace(/:\d+$/, ''))) return refusal;
    knownHost = host;
    return origin === undefined || origin === `http://${host}` ? undefined : refusal;
  };
}
