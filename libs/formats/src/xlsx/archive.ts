// A workbook is a zip archive of XML files, which are called parts.
import { isAscii } from 'node:buffer';
import { fromBufferPromise, type Entry, type ZipFile } from 'yauzl';
import { errorText, formatSize, inBlocks, KiB, MessageError, MiB, pauseIfDue } from '#core';
import { markedEncoding } from '../text/text-stream';
import type { Chunks } from '../wrappers/wrapper';
import { contentOfEntry } from '../wrappers/zip-content';

const MOST_PARTS = 10_000;
const MOST_EXPANDED_BYTES = 2048 * MiB;
/** Real sheets expand 5 to 30 times. */
const MOST_EXPANSION = 200;
const ALWAYS_ALLOWED_BYTES = 64 * MiB;
const CHUNK_BYTES = 128 * KiB;

export function damaged(cause: string): MessageError {
  return new MessageError(`the workbook is damaged or cut short (${cause}); save or send it again`);
}

/** Counts bytes against the most that a workbook may expand to. */
export class Expansion {
  private bytes = 0;
  private readonly limitBytes: number;

  constructor(
    fileBytes: number,
    private readonly maxExpandedBytes = Infinity,
  ) {
    const forItsSize = Math.max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * fileBytes);
    this.limitBytes = Math.min(forItsSize, MOST_EXPANDED_BYTES, maxExpandedBytes);
  }

  /** Fails if there is no room for this many more. */
  check(bytes: number): void {
    if (this.bytes + bytes <= this.limitBytes) return;
    const advice =
      this.limitBytes === this.maxExpandedBytes
        ? 'raise "maxExpandedBytes" and send it again'
        : 'split it, or save the sheet as CSV';
    throw new MessageError(`the workbook expands to more than the limit of ${formatSize(this.limitBytes)}; ${advice}`);
  }

  add(bytes: number): void {
    this.check(bytes);
    this.bytes += bytes;
  }
}

export class Archive {
  private constructor(
    private readonly bytes: Buffer,
    private readonly zip: ZipFile,
    private readonly parts: Map<string, Entry>,
    private readonly expansion: Expansion,
  ) {}

  static async open(bytes: Buffer, expansion: Expansion): Promise<Archive> {
    try {
      const zip = await fromBufferPromise(bytes, { lazyEntries: true });
      if (zip.entryCount > MOST_PARTS) throw new MessageError(`the workbook has more than ${MOST_PARTS} parts`);
      const parts = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) parts.set(entry.fileName.toLowerCase(), entry);
      return new Archive(bytes, zip, parts, expansion);
    } catch (error) {
      throw error instanceof MessageError ? error : damaged(errorText(error).split('.')[0] as string);
    }
  }

  /** Undefined if there is no such part. */
  sizeOf(path: string): number | undefined {
    return this.parts.get(path.toLowerCase())?.uncompressedSize;
  }

  /** Streams a part. Its checksum is known to be right only at the end. */
  async *textOf(path: string): AsyncIterable<string> {
    const entry = this.parts.get(path.toLowerCase());
    if (!entry) throw damaged(`${path} is missing`);
    if (entry.isEncrypted()) throw new MessageError('it has a password; save it without one');
    this.expansion.check(entry.uncompressedSize);
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    try {
      for await (const chunk of contentOfEntry(this.zip, entry, this.rangeOf, CHUNK_BYTES)) {
        this.expansion.add(chunk.length);
        decoder ??= new TextDecoder(markedEncoding(chunk) ?? 'utf-8', { fatal: true, ignoreBOM: true });
        // The decoder gives strings of two bytes a character, which slow down all that follows.
        const isPlain = decoder.encoding === 'utf-8' && isAscii(chunk);
        yield isPlain ? decoder.decode() + chunk.toString('latin1') : decoder.decode(chunk, { stream: true });
        await pauseIfDue();
      }
    } catch (error) {
      throw error instanceof MessageError ? error : damaged(`${path}: ${errorText(error)}`);
    }
  }

  private readonly rangeOf = (start: number, sizeBytes: number): Chunks =>
    inBlocks(this.bytes.subarray(start, start + sizeBytes), CHUNK_BYTES);
}
