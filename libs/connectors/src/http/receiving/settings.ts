import { z } from 'zod';
import { fault, size, text, token, warning, type Problem, type SettingPath } from '#settings';
import type { Source } from '../../connector';
import { sourceName } from '../../source-name';
import { headerName, headerValue } from '../header-settings';

export const PATH_PREFIX = '/in/';
/** A route has one http source, so its partition needs no name. */
export const PARTITION = '';
export const NOT_FOUND = 'No route with an http source has this name here.';

const basic = z.strictObject({
  user: text.refine((user) => !user.includes(':'), 'must not hold a colon').describe('The user name.'),
  password: text.describe('The password.'),
});

const hmac = z.strictObject({
  header: headerName.describe('The header that holds the signature, such as `X-Hub-Signature-256`.'),
  secret: text.describe('The key that the sender signs with.'),
  algorithm: z.enum(['sha1', 'sha256', 'sha384', 'sha512']).default('sha256').describe('The hash function.'),
  encoding: z.enum(['hex', 'base64', 'base64url']).default('hex').describe('How the signature is written.'),
  prefix: headerValue.default('').describe('What stands before the signature in the header, such as `sha256=`.'),
});

const answer = z.strictObject({
  status: z.int().min(200).max(299).default(200).describe('The status.'),
  contentType: headerValue.min(1).default('text/plain; charset=utf-8').describe("The body's `Content-Type`."),
  body: z.string().default('').describe('A fixed text, sent as UTF-8.'),
});

export const sourceSettings = z
  .strictObject({
    name: sourceName,
    token: token.optional().describe('Callers must send it as `Authorization: Bearer`.'),
    basic: basic.optional().describe('Callers must sign in with HTTP Basic, or send `token` if that is set too.'),
    hmac: hmac.optional().describe('Callers must sign each body with an HMAC.'),
    public: z
      .boolean()
      .default(false)
      .describe('Lets callers in without `token`, `basic` or `hmac` on a host other than loopback.'),
    answer: answer.optional().describe('Sent once a message is stored, in place of `202` with its id.'),
    maxBytes: size.prefault('20MiB').describe('The largest body, before and after decompression.'),
  })
  .describe('Opens `POST /in/<route>`. A route can have one.');

export type HttpSource = z.output<typeof sourceSettings> & Source;

export const isProtected = ({ token, basic, hmac }: HttpSource): boolean => Boolean(token ?? basic ?? hmac);

export function* sourceProblems(source: HttpSource, at: SettingPath): Iterable<Problem> {
  const { token, basic, hmac, answer } = source;
  if (source.public && isProtected(source)) {
    const duty = token ? 'send the token' : basic ? 'send the password' : 'sign';
    yield warning([...at, 'public'], `has no effect: callers must still ${duty}.`);
  }
  if ((token ?? basic) && hmac?.header.toLowerCase() === 'authorization')
    yield fault([...at, 'hmac', 'header'], `is also needed for ${token ? 'token' : 'basic'}. Remove one.`);
  if (!answer?.body) return;
  if (answer.status === 204 || answer.status === 205)
    yield fault([...at, 'answer', 'body'], `cannot be sent with status ${answer.status}. Remove it, or use 200.`);
  if (/charset=(?!"?utf-?8)/i.test(answer.contentType) && /\P{ASCII}/u.test(answer.body))
    yield fault([...at, 'answer', 'contentType'], 'must have charset=utf-8, since body is sent as that.');
}
