import { inBlocks, MiB } from '#core';
import { FileGoneError } from '../mailboxes/mailbox';
import { Pipeline } from '../overlap';
import type { FileSystem, OpenFile } from './file-system';

/**
 * A large file is synced as it grows, so that the disk works while the rest arrives. Larger steps keep a disk from
 * answering reads for longer than what is read ahead lasts.
 */
const SYNC_AHEAD_BYTES = 8 * MiB;

/** Gives less than was asked for only at the end of the file. */
async function readBlock(file: OpenFile, offset: number, sizeBytes: number): Promise<Buffer> {
  const block = await file.read(offset, sizeBytes);
  if (block.length === sizeBytes || block.length === 0) return block;
  return Buffer.concat([block, await readBlock(file, offset + block.length, sizeBytes - block.length)]);
}

/** Streams a range with several reads under way, and returns how many bytes there were. */
export async function* readRange(file: OpenFile, offset: number, sizeBytes: number): AsyncGenerator<Buffer, number> {
  const reads = new Pipeline<Buffer>();
  let askedBytes = 0;
  let readBytes = 0;
  try {
    while (readBytes < sizeBytes) {
      for (; reads.length < file.depth && askedBytes < sizeBytes; askedBytes += file.blockBytes) {
        reads.add(readBlock(file, offset + askedBytes, Math.min(file.blockBytes, sizeBytes - askedBytes)));
      }
      const block = await reads.next();
      readBytes += block.length;
      if (block.length > 0) yield block;
      if (block.length < file.blockBytes) break;
    }
    return readBytes;
  } finally {
    await reads.settle();
  }
}

/** Streams exactly this range of a file, or fails. */
export async function* readExactly(fs: FileSystem, path: string, offset: number, sizeBytes: number) {
  const file = await fs.open(path, 'read');
  try {
    const readBytes = yield* readRange(file, offset, sizeBytes);
    if (readBytes < sizeBytes)
      throw new FileGoneError(`${path} is shorter than the ${offset + sizeBytes} bytes expected.`);
  } finally {
    await file.close();
  }
}

export async function closingAfter<T>(file: OpenFile, task: (file: OpenFile) => Promise<T>): Promise<T> {
  let result: T;
  try {
    result = await task(file);
  } catch (error) {
    await file.close().catch(() => undefined);
    throw error;
  }
  await file.close();
  return result;
}

/** Fills an empty file and syncs it, with several writes under way. After a failure, part of it may be there. */
export async function fillFile(
  file: OpenFile,
  content: Buffer | AsyncIterable<Buffer>,
  signal?: AbortSignal,
): Promise<void> {
  const writes = new Pipeline<void>();
  const syncs = new Pipeline<void>();
  let [offset, syncAtBytes] = [0, SYNC_AHEAD_BYTES];
  try {
    for await (const block of inBlocks(content, file.blockBytes)) {
      signal?.throwIfAborted();
      while (writes.length >= file.depth) await writes.next();
      writes.add(file.write(offset, block));
      offset += block.length;
      if (offset < syncAtBytes) continue;
      if (syncs.length > 0) await syncs.next();
      // Writing never waits for a slow disk's sync: the next one is due only after its end.
      const dueBytes = offset + SYNC_AHEAD_BYTES;
      syncAtBytes = Infinity;
      syncs.add((file.syncAhead?.() ?? file.sync()).finally(() => (syncAtBytes = dueBytes)));
    }
    while (writes.length > 0) await writes.next();
    if (syncs.length > 0) await syncs.next();
  } finally {
    await Promise.all([writes.settle(), syncs.settle()]);
  }
  await file.sync();
}

/** Creates or empties a file, and fills it. */
export async function writeFile(
  fs: FileSystem,
  path: string,
  content: Buffer | AsyncIterable<Buffer>,
  signal?: AbortSignal,
): Promise<void> {
  const fill = (file: OpenFile) => fillFile(file, content, signal);
  await (Buffer.isBuffer(content)
    ? fs.withFile(path, 'write', fill)
    : closingAfter(await fs.open(path, 'write'), fill));
}

export function createEmpty(fs: FileSystem, path: string): Promise<void> {
  return fs.withFile(path, 'write', () => Promise.resolve());
}
