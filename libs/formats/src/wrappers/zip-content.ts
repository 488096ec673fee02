import { crc32, createInflateRaw } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { through } from './streams';
import type { Chunks } from './wrapper';

const [STORED, DEFLATED] = [0, 8];
const OTHER_METHODS: Record<number, string> = { 9: 'Deflate64', 12: 'bzip2', 14: 'LZMA', 93: 'zstd', 95: 'xz' };

/** The name of an entry's compression, if it is one that cannot be read. */
export function unreadableMethodOf({ compressionMethod: method }: Entry): string | undefined {
  return method === STORED || method === DEFLATED ? undefined : (OTHER_METHODS[method] ?? `method ${method}`);
}

/**
 * Streams an entry, and never more than its listed size. It is known to be right only at its end. The text of an error is
 * a clause about the entry. yauzl's own streams check no CRC, and inflate in small chunks.
 */
export async function* contentOfEntry(
  directory: ZipFile,
  entry: Entry,
  rangeOf: (start: number, sizeBytes: number) => Chunks,
  chunkSize: number,
): AsyncIterable<Buffer> {
  const method = unreadableMethodOf(entry);
  if (method) throw new Error(`it is compressed with ${method}`);
  const { fileDataStart } = await directory.readLocalFileHeaderPromise(entry, { minimal: true });
  const stored = rangeOf(fileDataStart, entry.compressedSize);
  const isStored = entry.compressionMethod === STORED || entry.compressedSize === 0;
  let [bytes, checksum] = [0, 0];
  for await (const chunk of isStored ? stored : through(stored, () => createInflateRaw({ chunkSize }))) {
    if ((bytes += chunk.length) > entry.uncompressedSize) break;
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (bytes !== entry.uncompressedSize) throw new Error('its size is not the one that is listed');
  if (checksum !== entry.crc32) throw new Error('its CRC does not match');
}
