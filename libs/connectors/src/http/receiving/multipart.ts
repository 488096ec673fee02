import type { IncomingHttpHeaders } from 'node:http';
import { HttpProblem } from '#http';
import type { PushRoute } from '../../pushing/listener';
import type { PushedMessage } from '../../pushing/partition';

const HAS_PARTS = /^multipart\/|;\s*boundary=/i;
const FORM = /^multipart\/form-data\s*(;|$)/i;
const MULTIPART = /^multipart\//i;

const NOT_A_FORM = new HttpProblem(
  415,
  'The body has parts, but its Content-Type is not multipart/form-data. Send files as that, and let the HTTP client ' +
    'set the header; or send one message as the whole body. Nothing was stored.',
);

/** Cheap enough to ask of every request. */
export function mayHaveParts({ 'content-type': type }: IncomingHttpHeaders): boolean {
  return type !== undefined && HAS_PARTS.test(type);
}

/** More files than this could never be let in together, however long their sender waited. */
function checkRoom({ replies, rate, backlogItems }: PushRoute, files: number): void {
  const refusal = (status: number, limit: string) =>
    new HttpProblem(status, `The form has ${files} files, and ${limit}. Send it as several. Nothing was stored.`);
  if (replies && files > 1) throw refusal(400, 'a route that replies takes one in each request');
  if (rate && files > rate.count) throw refusal(413, `the route's rate allows ${rate.count} at a time`);
  if (files > backlogItems) throw refusal(413, `the route's backlog holds ${backlogItems}`);
}

/**
 * For a request that `mayHaveParts`: the files of its form, or nothing if its whole body is the message after all.
 * Rejects with an HttpProblem where boundaries would be taken for content.
 */
export async function uploadsOf(
  body: Buffer,
  headers: IncomingHttpHeaders,
  route: PushRoute,
): Promise<PushedMessage[] | undefined> {
  const type = headers['content-type'] ?? '';
  if (FORM.test(type)) {
    const { readForm } = require('./form') as typeof import('./form');
    const files = await readForm(body, headers);
    checkRoom(route, files.length);
    return files;
  }
  // `curl -F` with a Content-Type of the user's own adds its boundary to that type.
  const isWhole = MULTIPART.test(type) ? route.isRaw : body.toString('latin1', 0, 2) !== '--';
  if (!isWhole) throw NOT_A_FORM;
  return undefined;
}
