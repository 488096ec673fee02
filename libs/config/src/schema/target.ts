import { z } from 'zod';
import { expressionSetting } from '#expressions';
import { folderPlace, s3Place, sftpPlace, tls } from './places';
import { exactlyOneOf, name, size, text, timeout, token, url } from './scalars';

const fileSettings = {
  name: text
    .default('{route}-{destination}-{time}-{seq}.{ext}')
    .describe(
      "A template over `{route}`, `{destination}`, `{key}`, `{seq}`, `{id}`, `{time}`, `{ext}`, and the first item's `{source}`, `{path}` and `{filename}`.",
    ),
  exists: z
    .enum(['wait', 'suffix'])
    .default('wait')
    .describe('When the name is in use: `wait` until it is free, or add a `suffix`. No file is ever replaced.'),
};

const staging = text
  .default('hidden')
  .describe(
    'Where a file is written before it gets its name: `hidden` under a hidden name in `path`, or in a folder, which is within `path` unless it is absolute. `none` writes under the real name, at least once, for a server that collects uploads or allows no rename.',
  );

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
      })
      .optional()
      .describe('OAuth2 client credentials.'),
  })
  .check(exactlyOneOf('basic', 'bearer', 'oauth2'));

const status = z.int().min(200).max(599);

const http = z.strictObject({
  url: url('http', 'https').describe('The receiver. `{name}` is filled from `params`. Redirects are not followed.'),
  method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE', 'GET']).default('POST').describe("The request's method."),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "must be a header's name, with no space or colon"),
      z.string().regex(/^[\t -~\xa0-\xff]*$/, 'must be one line of Latin-1 text'),
    )
    .default({})
    .describe('Sent with every request.'),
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
});

export const targets = {
  folder: z
    .strictObject({ ...folderPlace, ...fileSettings, staging })
    .optional()
    .describe('Writes files to a local or mounted folder.'),
  sftp: z
    .strictObject({ ...sftpPlace, ...fileSettings, staging })
    .optional()
    .describe('Writes files to an SFTP server.'),
  s3: z
    .strictObject({ ...s3Place, ...fileSettings })
    .optional()
    .describe('Writes objects to a bucket.'),
  http: http.optional().describe('Sends requests.'),
};
