import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Route } from '#config';
import { errorText, parseJson } from '#core';
import { isPacked, Refusal, type Letter } from '#store';
import { encodingOf } from './content';
import type { Correction } from './schemas';

/** A correction as the splitter will read it. */
export async function correctedBytes(route: Route, letter: Letter, correction: Correction): Promise<Buffer> {
  const isMessage = letter.details.form === 'message';
  let bytes: Buffer;
  try {
    const { encode } = encodingOf(isMessage ? route.read : { format: 'json' });
    bytes = 'content' in correction ? encode(correction.content) : Buffer.from(correction.base64, 'base64');
    if (bytes.length === 0) throw new Error('it is empty. To be rid of a dead letter, discard it');
    if (!isMessage) {
      // Decoding drops the byte order mark that an editor may have added.
      const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
      parseJson(text);
      return Buffer.from(text);
    }
  } catch (error) {
    const expected = isMessage ? '' : ', which must be the item as JSON,';
    throw new Refusal('invalid', `The correction${expected} cannot be used: ${errorText(error)}.`);
  }
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  return isPacked(route, letter) && !isGzip ? promisify(gzip)(bytes) : bytes;
}
