import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Route } from '#config';
import { errorText, parseJson } from '#core';
import { encodeMessage, encodingOfMessage, gunzipped } from '#formats';
import { contentOfLetter, correctLetter, isPacked, Refusal, type Desk, type Letter, type Mended } from '#store';
import { preview } from '../content';
import type { Correction } from '../schemas';
import { adviceOn } from './advice';
import { checkCorrection, Unusable } from './checks';

/** An item as UTF-8, without the byte order mark that an editor may have added. */
function itemBytes(correction: Correction): Buffer {
  const settings = { format: 'json' };
  const bytes =
    'content' in correction ? encodeMessage(settings, correction.content) : Buffer.from(correction.base64, 'base64');
  try {
    const text = new TextDecoder(encodingOfMessage(settings, bytes).name, { fatal: true }).decode(bytes);
    parseJson(text);
    return Buffer.from(text);
  } catch (error) {
    throw new Unusable(`is not valid JSON: ${errorText(error)}`);
  }
}

function bytesOf({ read }: Route, letter: Letter, correction: Correction, shownIn: string | undefined): Buffer {
  if (Object.values(correction)[0] === '') throw new Unusable('is empty. To be rid of a dead letter, discard it');
  try {
    if (letter.details.form !== 'message') return itemBytes(correction);
    if ('base64' in correction) return Buffer.from(correction.base64, 'base64');
    return encodeMessage(read, correction.content, shownIn);
  } catch (error) {
    throw error instanceof Unusable ? error : new Unusable(`cannot be written: ${errorText(error)}`);
  }
}

/** Retries a dead letter with other content, or refuses and leaves it as it is. */
export async function correct(desk: Desk, letter: Letter, correction: Correction): Promise<Mended> {
  const { route } = desk;
  const kept = letter.details.content && (await contentOfLetter(desk, letter));
  const packed = isPacked(route, letter);
  const unpacked = (chunks: AsyncIterable<Buffer> | Buffer[]) => gunzipped(chunks, route.read.maxExpandedBytes);
  try {
    const bytes = bytesOf(route, letter, correction, kept && (await preview(letter.id, kept)).encoding);
    const isGzip = packed && bytes[0] === 0x1f && bytes[1] === 0x8b;
    const items = await checkCorrection(route, letter, {
      corrected: isGzip ? unpacked([bytes]) : [bytes],
      present: kept && (packed ? unpacked(kept.chunks()) : kept.chunks()),
    });
    return await correctLetter(desk, letter, packed && !isGzip ? await promisify(gzip)(bytes) : bytes, items);
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    throw new Refusal('invalid', `The correction cannot be used: it ${error.message}. ${adviceOn(route, letter)}`);
  }
}
