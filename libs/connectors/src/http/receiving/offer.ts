import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { shortHash } from '#core';
import type { Offer, PushedMessage } from '../../pushing/partition';

/** 84 bits: among a hundred million keys, two are taken for one with a chance of less than one in a billion. */
const KEY_LENGTH = 14;
/** 36 bits, which only have to tell apart the bodies that one key is used with. */
const DIGEST_LENGTH = 6;

/** Of a form's files and fields. A repeat has other boundaries, so they do not count. */
function digestOfForm(files: PushedMessage[]): string {
  const fields = Object.entries(files[0]?.headers ?? {}).filter(([name]) => name.startsWith('form-'));
  const hash = createHash('sha256').update(
    JSON.stringify([fields, files.map(({ name, body }) => [name, body.length])]),
  );
  for (const { body } of files) hash.update(body);
  return hash.digest('base64url').slice(0, DIGEST_LENGTH);
}

/** For a request whose body has been read. Its messages are the `files` of a form, or else that body. */
export function offerOf(body: Buffer, headers: IncomingHttpHeaders, files: PushedMessage[] | undefined): Offer {
  const offer: Offer = files
    ? { messages: files, bytes: files.reduce((sum, file) => sum + file.body.length, 0) }
    : { messages: [{ body, headers }], bytes: body.length };
  const key = headers['idempotency-key'];
  if (!key) return offer;
  const digest = files ? digestOfForm(files) : shortHash(body, DIGEST_LENGTH);
  return { ...offer, key: shortHash(String(key), KEY_LENGTH), digest };
}
