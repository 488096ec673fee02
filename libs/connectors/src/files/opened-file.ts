import { crc32 } from 'node:zlib';
import { KiB, whole } from '#core';
import type { OpenedFile } from '../mailboxes/mailbox';
import { DENIED, isRefusal, MISSING, type Facts, type FileSystem, type OpenFile } from './file-system';
import { readRange } from './transfer';

/** A file up to this size comes in one read. */
export const SMALL_FILE_BYTES = 30_000;
/** The failures of opening that lie with the file. */
export const UNOPENABLE = [...MISSING, ...DENIED, 'ELOOP', 'EISDIR', 'ESPIPE', 'ENXIO'];
const CHECKED_BYTES = 4 * KiB;

/** A mailbox's file that is open for reading. `listedBytes` is the size that it was listed with. */
export class Opened implements OpenedFile {
  private small?: Promise<Buffer>;

  constructor(
    private readonly fs: FileSystem,
    private readonly file: OpenFile,
    private readonly path: string,
    private readonly listedBytes: number,
  ) {}

  /** Some servers do not examine an open file. Gives nothing if it has no name any more either. */
  facts(): Promise<Facts | undefined> {
    return this.file.facts().catch((error: unknown) => {
      if (this.fs.local || !isRefusal(error)) throw error;
      return this.fs.facts(this.path);
    });
  }

  /** Up to one byte more than was listed, and the facts afterwards. A server handles requests in the order sent. */
  async readThenFacts(): Promise<[Buffer, Facts | undefined]> {
    const content = this.file.read(0, this.listedBytes + 1);
    return this.fs.local ? [await content, await this.facts()] : Promise.all([content, this.facts()]);
  }

  async *read(offset: number, sizeBytes: number): AsyncGenerator<Buffer> {
    if (this.listedBytes > SMALL_FILE_BYTES) return void (yield* readRange(this.file, offset, sizeBytes));
    const part = (await this.readSmall()).subarray(offset, offset + sizeBytes);
    if (part.length > 0) yield part;
  }

  private readSmall(): Promise<Buffer> {
    return (this.small ??= whole(readRange(this.file, 0, this.listedBytes)));
  }

  /** Without `offset`, from the start. */
  async *readToEnd(offset = 0): AsyncGenerator<Buffer> {
    for await (const block of this.read(offset, Math.max(0, this.listedBytes - offset))) {
      offset += block.length;
      yield block;
    }
    for (let block; (block = await this.readFurther(offset))?.length; offset += block.length) yield block;
  }

  /** A server may drop the handle once its last byte has been read. */
  private readFurther(offset: number): Promise<Buffer | undefined> {
    return this.file.read(offset, SMALL_FILE_BYTES).catch((error: unknown) => {
      if (offset === 0 || offset !== this.listedBytes || !isRefusal(error)) throw error;
      return undefined;
    });
  }

  /** An exact one also tells the file from a copy that has taken its name, where the disk does. */
  async checksum(sizeBytes: number, exact: boolean): Promise<string> {
    const from = exact ? 0 : Math.max(0, sizeBytes - CHECKED_BYTES);
    let sum = 0;
    for await (const block of this.read(from, sizeBytes - from)) sum = crc32(block, sum);
    if (!exact) return sum.toString(36);
    return `${sum.toString(36)}:${(this.fs.local && (await this.facts())?.inode) || ''}`;
  }

  async matches(checksum: string, sizeBytes: number): Promise<boolean> {
    return checksum === (await this.checksum(sizeBytes, checksum.includes(':')));
  }
}
