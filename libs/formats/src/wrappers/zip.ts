import { Readable } from 'node:stream';
import type * as Yazl from 'yazl';
import { inBlocks } from '#core';
import { CHUNK_BYTES } from './streams';
import type { Wrapper } from './wrapper';
import { membersOfZip } from './zip-reading';

/** A zip's times have no zone, and the library writes the local one. UTC gives the same bytes on every machine. */
function asLocalTime(timeMs: number): Date {
  return new Date(new Date(timeMs).toISOString().slice(0, -1));
}

export const zip: Wrapper = {
  name: 'zip',
  extension: 'zip',
  contentType: 'application/zip',
  hasMembers: true,
  isRepeatable: true,
  recognizes: (head) => ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08PK'].some((start) => head.startsWith(start)),
  unwrap: membersOfZip,

  async *wrap(chunks, { name, timeMs }) {
    const archive = new (require('yazl') as typeof Yazl).ZipFile();
    const output = archive.outputStream as Readable;
    // zlib's output depends on how its input is cut.
    const content = Readable.from(inBlocks(chunks, CHUNK_BYTES), { objectMode: false });
    content.on('error', (error) => output.destroy(error));
    try {
      // On Windows, a colon would name a drive or a stream.
      archive.addReadStream(content, name.replaceAll(':', '_'), {
        mtime: asLocalTime(timeMs),
        forceDosTimestamp: true,
      });
      archive.end();
      yield* output;
    } finally {
      content.destroy();
    }
  },
};
