import { STATUS_CODES } from 'node:http';
import { proxyFor } from '#http';
import type { Response } from './exchange';
import type { HttpTarget } from './settings';

const EXCERPT_CHARACTERS = 300;
const PLAIN_HEADERS = /^(accept|accept-\w+|content-type|user-agent)$/i;
const PLAIN_TOKEN_PARAMS = ['audience', 'resource', 'scope'];

/** As in a cookie: `sid=1; theme="dark"`. */
const pairValuesOf = (header: string): string[] => header.match(/(?<=="?)[^\s;,"]+/g) ?? [];

/** A part of a path that does not read like a word or a version. */
const mayBeToken = (segment: string): boolean =>
  segment.length >= 20 || (segment.length >= 6 && /\d|[A-Z]{2}/.test(segment));

/** What a receiver might quote back and must not be shown: credentials, and what may be one in a header or URL. */
export function secretsOf({ url, headers, auth }: HttpTarget): string[] {
  const urls = [url, auth?.oauth2?.tokenUrl].flatMap((one) => (one === undefined ? [] : [new URL(one)]));
  const possible = [
    ...Object.entries(headers).flatMap(([name, value]) =>
      PLAIN_HEADERS.test(name) ? [] : [value, ...value.split(' ').slice(1), ...pairValuesOf(value)],
    ),
    ...Object.entries(auth?.oauth2?.params ?? {}).flatMap(([name, value]) =>
      PLAIN_TOKEN_PARAMS.includes(name) ? [] : [value],
    ),
    ...urls.flatMap(({ search, searchParams }) => [search.slice(1), ...searchParams.values()]),
    ...urls.flatMap(({ pathname }) => [pathname, ...pathname.split('/').filter(mayBeToken)]),
  ];
  const ofProxies = urls.flatMap(({ origin }) => proxyFor(origin)?.secrets ?? []);
  const certain = [auth?.basic?.password, auth?.bearer, auth?.oauth2?.clientSecret, ...ofProxies];
  return [...possible.filter((text) => text.length >= 4), ...certain.filter((text): text is string => !!text)];
}

/** One short, printable line. Secrets go first, so that the cut cannot leave half of one. */
export function excerpt(text: string, secrets: string[]): string {
  const spellings = secrets.flatMap((secret) => {
    const json = JSON.stringify(secret).slice(1, -1);
    const form = new URLSearchParams({ _: secret }).toString().slice(2);
    return [secret, json, json.replaceAll('/', '\\/'), form, encodeURIComponent(secret.toWellFormed())];
  });
  for (const secret of spellings.sort((a, b) => b.length - a.length)) text = text.replaceAll(secret, '***');
  const line = text
    .replace(/\?[^\s"'<>=?]+=[^\s"'<>]*/g, '?***')
    .replace(/[\p{C}\s]+/gu, ' ')
    .trim();
  return line.length > EXCERPT_CHARACTERS ? `${line.slice(0, EXCERPT_CHARACTERS).toWellFormed()}…` : line;
}

const STATUS_TEXTS = new Map(Object.entries(STATUS_CODES).map(([status, name]) => [+status, `${status} ${name}`]));

export const statusText = (status: number): string => STATUS_TEXTS.get(status) ?? String(status);

export function errorAnswer({ status, body }: Response, secrets: string[]): string {
  if (status >= 300 && status < 400)
    return `${statusText(status)}: redirects are not followed. Put the new address in url.`;
  const text = excerpt(body.toString(), secrets);
  return text ? `${statusText(status)}: ${text}` : statusText(status);
}
