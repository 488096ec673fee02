import { ReadableStream } from 'node:stream/web';
import { createInflate, createInflateRaw } from 'node:zlib';
import { CHUNK_BYTES, through } from '../streams';
import { openpgp } from './library';

type Bytes = AsyncIterable<Buffer>;

/** The header of a compressed packet of open length, and the number of bzip2. */
const BZIP2_PACKET = Buffer.of(0xa3, 3);
/** The header of a literal packet of open length (af 62 00 00 00 00 00), as a bzip2 stream. */
const LITERAL_HEADER = Buffer.from(
  '425a68313141592653598ec4d44e0000034110600010000000a0002121a0cd34d4178bb9229c284847626a2700',
  'hex',
);

/** By the algorithm's number in RFC 9580. Each gives small chunks, and only as fast as they are taken. */
export const EXPANDERS = new Map<number | undefined, (compressed: Bytes) => Bytes>([
  [0, (stored) => stored],
  [1, (compressed) => through(compressed, () => createInflateRaw({ chunkSize: CHUNK_BYTES }))],
  [2, (compressed) => through(compressed, () => createInflate({ chunkSize: CHUNK_BYTES }))],
  [3, bunzipped],
]);

/**
 * The library offers its bzip2 decoder only as a part of reading packets. Joined bzip2 streams are read as one, so after
 * `LITERAL_HEADER` it takes all that follows for content, and hands that over unread.
 */
async function* bunzipped(compressed: Bytes): Bytes {
  const binaryMessage = ReadableStream.from(joined(Buffer.concat([BZIP2_PACKET, LITERAL_HEADER]), compressed));
  const message = await openpgp().readMessage({ binaryMessage, config: { maxDecompressedMessageSize: Infinity } });
  for await (const block of message.unwrapCompressed().getLiteralData() as unknown as AsyncIterable<Uint8Array>) {
    for (let at = 0; at < block.length; at += CHUNK_BYTES) yield Buffer.from(block.subarray(at, at + CHUNK_BYTES));
  }
}

export async function* joined(first: Buffer, rest: Bytes): Bytes {
  yield first;
  yield* rest;
}
