import { createInflate, createInflateRaw } from 'node:zlib';
import { CHUNK_BYTES, through } from '../streams';
import { bunzipped } from './bzip2';

type Bytes = AsyncIterable<Buffer>;

/** By the algorithm's number in RFC 9580. Each gives small chunks, and only as fast as they are taken. */
export const EXPANDERS = new Map<number | undefined, (compressed: Bytes) => Bytes>([
  [0, (stored) => stored],
  [1, (compressed) => through(compressed, () => createInflateRaw({ chunkSize: CHUNK_BYTES }))],
  [2, (compressed) => through(compressed, () => createInflate({ chunkSize: CHUNK_BYTES }))],
  [3, bunzipped],
]);

export async function* joined(first: Buffer, rest: Bytes): Bytes {
  yield first;
  yield* rest;
}
