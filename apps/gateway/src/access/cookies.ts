import type { IncomingHttpHeaders } from 'node:http';
import { shortHash } from '#core';

const SESSION_COOKIES = /(?:^|; *)(millrace_session_[\w-]+)=([^;]*)/g;
const MOST_COOKIES = 20;

/** A browser keeps one cookie of a name for all ports of a host, so the name stands for the port too. */
function cookieName({ origin = '', host = '' }: IncomingHttpHeaders): string {
  return `millrace_session_${shortHash(URL.parse(origin)?.host ?? host, 6)}`;
}

/** The values of all session cookies, that of this address first. Behind a proxy, a gateway may not know its address. */
export function sessionCookies(headers: IncomingHttpHeaders): string[] {
  const own = cookieName(headers);
  return [...(headers.cookie ?? '').matchAll(SESSION_COOKIES)]
    .sort((a, b) => Number(b[1] === own) - Number(a[1] === own))
    .slice(0, MOST_COOKIES)
    .map(([, , value = '']) => value);
}

/** A value for Set-Cookie. */
export function sessionCookie(headers: IncomingHttpHeaders, value: string, seconds: number): string {
  const secure = headers.origin?.startsWith('https:') || headers['x-forwarded-proto'] === 'https';
  const attributes = `Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Strict${secure ? '; Secure' : ''}`;
  return `${cookieName(headers)}=${value}; ${attributes}`;
}
