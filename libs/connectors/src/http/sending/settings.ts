import { z } from 'zod';
import { expressionSetting } from '#expressions';
import {
  didYouMean,
  exactlyOneOf,
  fault,
  name,
  placeholders,
  size,
  text,
  timeout,
  tls,
  tlsProblems,
  token,
  url,
  warning,
  type Problem,
  type SettingPath,
} from '#settings';
import type { Resolved } from '../../connector';
import { headerName, headerValue } from '../header-settings';

const OWN_HEADERS =
  /^(idempotency-key|millrace-key|millrace-count|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;
const OWN_TOKEN_PARAMS = ['grant_type', 'client_id', 'client_secret'];

const auth = z
  .strictObject({
    basic: z
      .strictObject({
        user: text.describe('The user name.'),
        password: z.string().describe('The password.'),
      })
      .optional()
      .describe('HTTP basic authentication.'),
    bearer: token.optional().describe('A fixed token.'),
    oauth2: z
      .strictObject({
        tokenUrl: url('http', 'https').describe('Where tokens are issued.'),
        clientId: text.describe("The client's id."),
        clientSecret: text.describe("The client's secret."),
        scope: text.optional().describe('The scopes to ask for, with spaces between them.'),
        params: z.record(text, text).optional().describe('Further fields of the token request, such as `audience`.'),
      })
      .optional()
      .describe('OAuth2 client credentials.'),
  })
  .check(exactlyOneOf('basic', 'bearer', 'oauth2'));

const status = z.int().min(200).max(599);

export const targetSettings = z
  .strictObject({
    url: url('http', 'https').describe('The receiver. `{name}` is filled from `params`. Redirects are not followed.'),
    method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE', 'GET']).default('POST').describe("The request's method."),
    headers: z.record(headerName, headerValue).default({}).describe('Sent with every request.'),
    timeout: timeout.prefault('30s').describe('A request that takes longer has failed, and is tried again.'),
    accept: z.array(status).default([]).describe('Statuses that count as delivered beside `2xx`, such as 409.'),
    refuse: z
      .array(status)
      .default([])
      .describe('Statuses that count as a refusal beside 400, 413 and 422, such as 404.'),
    maxResponseBytes: size.prefault('20MiB').describe('The largest response that is read.'),
    params: z.record(name, expressionSetting).optional().describe('The values for `{name}` in `url`.'),
    auth: auth.optional().describe('One of `basic`, `bearer` and `oauth2`.'),
    tls: tls.optional().describe('A private authority, or a client certificate.'),
    results: z
      .strictObject({
        each: expressionSetting.describe('Gives one element of the response for each item, in order.'),
        ok: expressionSetting.optional().describe('An element that does not match makes its item a dead letter.'),
        error: expressionSetting.optional().describe('Gives the cause from such an element.'),
      })
      .optional()
      .describe('Reads an outcome for each item. Any other number of elements holds the batch.'),
  })
  .describe('Sends requests.');

export type HttpTarget = Resolved<typeof targetSettings>;

export function* targetProblems(
  { url, params = {}, headers, auth, tls, results, accept, refuse }: HttpTarget,
  at: SettingPath,
): Iterable<Problem> {
  yield* tlsProblems(tls, [...at, 'tls']);
  const { host, username, password, protocol } = new URL(url);
  const used = placeholders(url);
  const declared = Object.keys(params);
  if (host.includes('{'))
    yield fault([...at, 'url'], 'can have {name} only after the host, so that no item decides where it is sent.');
  if (username || password) yield fault([...at, 'url'], 'must not hold a user or password. Put them under auth.basic.');
  const unfilled = used.filter((name) => !declared.includes(name));
  for (const name of unfilled) {
    yield fault(
      [...at, 'url'],
      `has {${name}}, which params does not give.${didYouMean(name, declared) || ` Add params: { ${name}: EXPR }.`}`,
    );
  }
  for (const name of declared.filter((name) => unfilled.length === 0 && !used.includes(name))) {
    yield fault([...at, 'params', name], `is not used. Put {${name}} in url, or remove it.`);
  }
  for (const name of Object.keys(headers)) {
    if (OWN_HEADERS.test(name)) yield fault([...at, 'headers', name], 'is a header that Millrace manages. Remove it.');
    if (auth && /^authorization$/i.test(name))
      yield fault([...at, 'headers', name], 'is also set by auth. Remove one.');
  }
  for (const name of Object.keys(auth?.oauth2?.params ?? {})) {
    const path = [...at, 'auth', 'oauth2', 'params', name];
    if (OWN_TOKEN_PARAMS.includes(name)) yield fault(path, 'is a field that Millrace sets itself. Remove it.');
    if (name === 'scope' && auth?.oauth2?.scope) yield fault(path, 'is also set by scope. Remove one.');
  }
  for (const status of accept.filter((status) => refuse.includes(status)))
    yield fault([...at, 'accept'], `has ${status}, and so has refuse. Remove it from one.`);
  if (tls && protocol === 'http:' && !auth?.oauth2)
    yield warning([...at, 'tls'], 'has no effect unless url starts with https://.');
  if (results?.error && !results.ok)
    yield warning([...at, 'results', 'error'], 'has no effect without ok: every item counts as delivered.');
}
