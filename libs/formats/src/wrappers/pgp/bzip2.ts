// The decoders on offer, openpgp's among them, expand each block whole, and a block of a few bytes can stand for 45 MB.
import { KiB, pauseIfDue } from '#core';
import { CHUNK_BYTES } from '../streams';
import { badBzip2, Bits, readBlock } from './bzip2-block';

/** "BZh", which the digit of the level follows. */
const SIGNATURE = 0x425a68;
const [BLOCK_MARK, END_MARK] = [0x314159265359, 0x177245385090];
const BYTES_PER_LEVEL = 100_000;
/** A block holds up to 900 kB, and what cannot be compressed grows by about 1%. */
const MOST_BLOCK_BYTES = 1280 * KiB;
const REFILL_BYTES = 256 * KiB;
/** After this many equal bytes comes the number of further ones. */
const RUN_START = 4;
const LONGEST_RUN = 255;

/** It takes the highest bit first, unlike zlib's. */
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 24;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  return crc;
});

function crcAfter(crc: number, chunk: Buffer): number {
  for (let at = 0; at < chunk.length; at++)
    crc = (crc << 8) ^ (CRC_TABLE[(crc >>> 24) ^ (chunk[at] as number)] as number);
  return crc;
}

const readCrc = (bits: Bits) => (bits.read(16) << 16) | bits.read(16);
const readMark = (bits: Bits) => bits.read(24) * 2 ** 24 + bits.read(24);

/** Undoes the run-length coding of a block, a chunk at a time. */
class Runs {
  private at = 0;
  private byte = -1;
  private equal = 0;

  constructor(private readonly block: Uint8Array) {}

  next(): Buffer | undefined {
    const { block } = this;
    let { at, byte, equal } = this;
    if (at === block.length) return undefined;
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES + LONGEST_RUN);
    let length = 0;
    while (at < block.length && length < CHUNK_BYTES) {
      const value = block[at++] as number;
      if (equal === RUN_START) {
        for (let left = value; left > 0; left--) chunk[length++] = byte;
        equal = 0;
      } else {
        equal = value === byte ? equal + 1 : 1;
        chunk[length++] = byte = value;
      }
    }
    [this.at, this.byte, this.equal] = [at, byte, equal];
    return chunk.subarray(0, length);
  }
}

/** Expands one or more joined streams in about 8 MB of memory. A chunk is known to be right only at the end of its block. */
export async function* bunzipped(compressed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const input = compressed[Symbol.asyncIterator]();
  const bits = new Bits();
  /** Makes a whole block readable without a wait. False at the end of the input. */
  async function fill(): Promise<boolean> {
    if (bits.leftBytes >= MOST_BLOCK_BYTES) return true;
    const chunks: Buffer[] = [];
    for (let bytes = bits.leftBytes; bytes < MOST_BLOCK_BYTES + REFILL_BYTES;) {
      const next = await input.next();
      if (next.done) break;
      chunks.push(next.value);
      bytes += next.value.length;
    }
    if (chunks.length > 0) bits.append(chunks);
    return bits.leftBytes > 0;
  }

  try {
    const space = new Uint32Array(9 * BYTES_PER_LEVEL);
    await fill();
    do {
      await pauseIfDue();
      const level = bits.read(24) === SIGNATURE ? bits.read(8) - '0'.charCodeAt(0) : 0;
      if (level < 1 || level > 9) throw badBzip2('no header');
      let streamCrc = 0;
      for (let mark; (mark = readMark(bits)) !== END_MARK; await fill()) {
        if (mark !== BLOCK_MARK) throw badBzip2('no block where one is due');
        const listedCrc = readCrc(bits);
        const runs = new Runs(readBlock(bits, space.subarray(0, level * BYTES_PER_LEVEL)));
        let crc = ~0;
        for (let chunk; (chunk = runs.next()); await pauseIfDue()) {
          crc = crcAfter(crc, chunk);
          yield chunk;
        }
        if (~crc !== listedCrc) throw badBzip2('a wrong CRC');
        streamCrc = ((streamCrc << 1) | (streamCrc >>> 31)) ^ listedCrc;
      }
      if (readCrc(bits) !== streamCrc) throw badBzip2('a wrong CRC');
      bits.skipToByte();
    } while (await fill());
  } finally {
    await input.return?.();
  }
}
