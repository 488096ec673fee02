import { pipeline, Readable, type Transform } from 'node:stream';
import { KiB } from '#core';
import type { Chunks } from './wrapper';

/** Each of zlib's chunks costs a trip to another thread. */
export const CHUNK_BYTES = 64 * KiB;

export async function* through(chunks: Chunks, create: () => Transform): AsyncIterable<Buffer> {
  // A failure destroys the transform, which is how the caller learns of it.
  yield* pipeline(Readable.from(chunks, { objectMode: false }), create(), () => {});
}
