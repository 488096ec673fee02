import { createGunzip, createGzip } from 'node:zlib';
import { inBlocks } from '#core';
import { CHUNK_BYTES, through } from './streams';
import type { Wrapper } from './wrapper';

/** Where a gzip header names the operating system that wrote it. */
const SYSTEM_OFFSET = 9;
const UNIX = 3;
/** The flags of a header that are higher than these are reserved. */
const KNOWN_FLAGS = 0x1f;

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
    yield { chunks: through(chunks, () => createGunzip({ chunkSize: CHUNK_BYTES })) };
  },

  async *wrap(chunks) {
    let first = true;
    // zlib's output depends on how its input is cut.
    for await (const chunk of through(inBlocks(chunks, CHUNK_BYTES), () => createGzip({ chunkSize: CHUNK_BYTES }))) {
      if (first) chunk[SYSTEM_OFFSET] = UNIX;
      first = false;
      yield chunk;
    }
  },
};
