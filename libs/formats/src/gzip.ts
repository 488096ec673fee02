import { pipeline, Readable, type Transform } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { errorText, formatSize, inBlocks, KiB, MessageError } from '#core';

type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

const CHUNK_BYTES = 64 * KiB;
/** Where a gzip header names the operating system that wrote it. */
const SYSTEM_OFFSET = 9;
const UNIX = 3;

/** A file's name decides only where the route says nothing, and never for content that is passed on unread. */
export function readsAsGzip(
  { compress, format }: { compress?: 'gzip' | 'none'; format: string },
  fileName: string,
): boolean {
  return compress ? compress === 'gzip' : format !== 'raw' && fileName.toLowerCase().endsWith('.gz');
}

/** Fails with a `MessageError` for bad gzip or past `maxBytes`. An error of `chunks` passes through unchanged. */
export async function* gunzipped(chunks: Chunks, maxBytes: number): AsyncIterable<Buffer> {
  let sourceFailed = false;
  async function* source() {
    let reading = true;
    try {
      for await (const chunk of chunks) {
        reading = false;
        yield chunk;
        reading = true;
      }
    } catch (error) {
      sourceFailed = reading;
      throw error;
    }
  }
  let bytes = 0;
  try {
    for await (const chunk of through(source(), createGunzip({ chunkSize: CHUNK_BYTES }))) {
      if ((bytes += chunk.length) > maxBytes) break;
      yield chunk;
    }
  } catch (error) {
    throw sourceFailed ? error : new MessageError(`it is not valid gzip: ${errorText(error)}`);
  }
  if (bytes > maxBytes)
    throw new MessageError(
      `it expands to more than the limit of ${formatSize(maxBytes)}; raise "maxExpandedBytes" and send it again`,
    );
}

/** The same content gives the same bytes, however it is cut into chunks. */
export async function* gzipped(chunks: Chunks): AsyncIterable<Buffer> {
  let first = true;
  // zlib's output depends on how its input is cut, and each write costs a trip to another thread.
  for await (const chunk of through(inBlocks(chunks, CHUNK_BYTES), createGzip({ chunkSize: CHUNK_BYTES }))) {
    if (first) chunk[SYSTEM_OFFSET] = UNIX;
    first = false;
    yield chunk;
  }
}

function through(chunks: Chunks, transform: Transform): AsyncIterable<Buffer> {
  // A failure destroys `transform`, which is how the caller learns of it.
  return pipeline(Readable.from(chunks, { objectMode: false }), transform, () => {});
}
