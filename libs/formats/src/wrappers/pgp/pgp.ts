// PGP lies around any compression: a message is first decrypted and then unpacked, and a delivery the other way round.
import { ReadableStream } from 'node:stream/web';
import { inBlocks, KiB, UnavailableError } from '#core';
import { isEncryptedPgp, isSignedPgp } from '../../detection/pgp-packets';
import type { Chunks, Label, Packer, Unwrapper, Wrapper } from '../wrapper';
import { ARMOR_START, Decryption } from './decryption';
import { validKeysOf } from './keys';
import { KEY_RULES, openpgp, type OpenPgp } from './library';
import type { PgpReading, PgpWriting } from './settings';

const BLOCK_BYTES = 256 * KiB;

/** `name` is for content that has none from its compression. */
export function pgpUnwrapper(pgp: PgpReading, compression: Wrapper | undefined, name: string | undefined): Unwrapper {
  return {
    name: compression?.name ?? 'PGP',
    extension: compression ? `${compression.extension}.pgp` : 'pgp',
    hasMembers: true,
    needsKeys: true,
    recognizes: (head) => head.includes(ARMOR_START) || isEncryptedPgp(head) || isSignedPgp(head),

    async *unwrap(chunks, selection) {
      const decryption = new Decryption(chunks, pgp);
      try {
        const content = decryption.content();
        for await (const member of compression?.unwrap(content, selection) ?? [{ chunks: content, name }])
          yield { name: member.name ?? name, chunks: compression ? checked(member.chunks, decryption) : content };
        // A compression may end before its input does.
        await decryption.finish();
      } finally {
        await decryption.close();
      }
    },
  };
}

/** Where content cannot be unpacked because the message was altered, that is given as the cause. */
async function* checked(chunks: Chunks, decryption: Decryption): AsyncIterable<Buffer> {
  try {
    yield* chunks;
  } catch (error) {
    await decryption.finish();
    throw error;
  }
}

export function pgpPacker(pgp: PgpWriting, compression: Wrapper | undefined): Packer {
  const inner = compression ? `${compression.extension}.` : '';
  return {
    name: compression ? `${compression.name} and PGP` : 'PGP',
    extension: inner + (pgp.armor ? 'asc' : 'pgp'),
    contentType: pgp.to ? 'application/pgp-encrypted' : 'application/octet-stream',
    isRepeatable: false,
    wrap: (chunks, label) =>
      compression
        ? encrypted(compression.wrap(chunks, label), pgp, { ...label, name: `${label.name}.${compression.extension}` })
        : encrypted(chunks, pgp, label),
  };
}

async function* encrypted(chunks: Chunks, pgp: PgpWriting, { name, timeMs }: Label): AsyncIterable<Buffer> {
  if (!pgp.to && !pgp.signWith)
    throw new UnavailableError('it was made for PGP, and its destination no longer has write.pgp; set that again');
  const { createMessage, encrypt, sign } = openpgp();
  const encryptionKeys = await validKeysOf(pgp, 'to');
  const signingKeys = (await validKeysOf(pgp, 'signWith')) as OpenPgp.PrivateKey[];
  const message = await createMessage({
    binary: ReadableStream.from(inBlocks(chunks, BLOCK_BYTES)),
    // One byte gives the length of the name.
    filename: Buffer.byteLength(name) < 256 ? name : '',
    date: new Date(timeMs),
  });
  const options = { message, signingKeys, config: KEY_RULES, format: (pgp.armor ? 'armored' : 'binary') as 'binary' };
  const output: unknown = await (pgp.to ? encrypt({ ...options, encryptionKeys }) : sign(options));
  for await (const chunk of output as ReadableStream<Uint8Array | string>)
    yield typeof chunk === 'string' ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}
