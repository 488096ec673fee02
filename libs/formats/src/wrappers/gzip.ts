import { pipeline, Readable, type Transform } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { inBlocks, KiB } from '#core';
import type { Chunks, Wrapper } from './wrapper';

const CHUNK_BYTES = 64 * KiB;
/** Where a gzip header names the operating system that wrote it. */
const SYSTEM_OFFSET = 9;
const UNIX = 3;
/** The flags of a header that are higher than these are reserved. */
const KNOWN_FLAGS = 0x1f;

async function* through(chunks: Chunks, create: () => Transform): AsyncIterable<Buffer> {
  // A failure destroys the transform, which is how the caller learns of it.
  yield* pipeline(Readable.from(chunks, { objectMode: false }), create(), () => {});
}

export const gzip: Wrapper = {
  name: 'gzip',
  extension: 'gz',
  contentType: 'application/gzip',
  contentEncoding: 'gzip',
  // Files that were joined with `cat` are one stream of content.
  hasMembers: false,
  isRepeatable: true,
  recognizes: (head) => head.startsWith('\x1f\x8b\x08') && !(head.charCodeAt(3) > KNOWN_FLAGS),

  async *unwrap(chunks) {
    yield through(chunks, () => createGunzip({ chunkSize: CHUNK_BYTES }));
  },

  async *wrap(chunks) {
    let first = true;
    // zlib's output depends on how its input is cut, and each write costs a trip to another thread.
    for await (const chunk of through(inBlocks(chunks, CHUNK_BYTES), () => createGzip({ chunkSize: CHUNK_BYTES }))) {
      if (first) chunk[SYSTEM_OFFSET] = UNIX;
      first = false;
      yield chunk;
    }
  },
};
