import type { Route } from '#config';
import { errorText, MessageError, parseJson, whole } from '#core';
import { encodeMessage, encodingOfMessage, membersOf, packedIn, type Packed, type Unwrapper } from '#formats';
import {
  contentOfLetter,
  correctLetter,
  Refusal,
  wrapperOfLetter,
  type Letter,
  type Mended,
  type RouteAdmin,
} from '#store';
import { preview } from '../content';
import type { Correction } from '../schemas';
import { adviceOn } from './advice';
import { checkCorrection, Unusable } from './checks';

/** Enough to recognize a wrapper by. */
const HEAD_BYTES = 4096;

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

/** The names of the members, as far as they can be read. Two are enough to tell that there are several. */
async function firstNames(packed: Packed | undefined): Promise<(string | undefined)[]> {
  const names: (string | undefined)[] = [];
  try {
    for await (const { name } of packed?.wrapper?.hasMembers ? membersOf(packed) : []) if (names.push(name) > 1) break;
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
  }
  return names;
}

/** Packs a correction as its message was packed. */
async function repacked(
  bytes: Buffer,
  wrapper: Unwrapper,
  present: Packed | undefined,
  letter: Letter,
): Promise<Buffer> {
  if (!wrapper.wrap) throw new Unusable('is not a PGP message, and the route takes no other');
  const [name = letter.details.message.name.replace(/\.\w+$/, ''), second] = await firstNames(present);
  if (second !== undefined) throw new Unusable('is one file, and the message is an archive of several');
  return whole(wrapper.wrap([bytes], { name, timeMs: Date.now() }));
}

/** Retries a dead letter with other content, or refuses and leaves it as it is. */
export async function correct(admin: RouteAdmin, letter: Letter, correction: Correction): Promise<Mended> {
  const { route } = admin;
  const kept = letter.details.content && (await contentOfLetter(admin, letter));
  const wrapper = wrapperOfLetter(route, letter);
  const packed = (chunks: Packed['chunks']) => packedIn(wrapper, chunks, route.read);
  try {
    const bytes = bytesOf(route, letter, correction, kept && (await preview(letter.id, kept)).encoding);
    const present = () => kept && packed(kept.chunks());
    const isBare = wrapper && !wrapper.recognizes(bytes.toString('latin1', 0, HEAD_BYTES));
    const content = isBare ? await repacked(bytes, wrapper, present(), letter) : bytes;
    const items = await checkCorrection(route, letter, { corrected: packed([content]), present: present() });
    return await correctLetter(admin, letter, content, items);
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    throw new Refusal('invalid', `The correction cannot be used: it ${error.message}. ${adviceOn(route, letter)}`);
  }
}
