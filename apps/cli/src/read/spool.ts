import type { FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { errorText, FatalError, MiB, namelessFile } from '#core';

const MEMORY_BYTES = 8 * MiB;

/** Keeps output until it is known to be wanted: in memory while it is small, and then in a file with no name. */
export class Spool {
  private readonly head: Buffer[] = [];
  private headBytes = 0;
  private file: FileHandle | undefined;

  async add(data: string | Buffer): Promise<void> {
    const bytes = Buffer.from(data);
    if (this.headBytes < MEMORY_BYTES) {
      this.head.push(bytes);
      this.headBytes += bytes.length;
      return;
    }
    try {
      await (this.file ??= await namelessFile()).appendFile(bytes);
    } catch (error) {
      throw new FatalError(`Cannot keep the output in ${tmpdir()}: ${errorText(error)}. Set TMPDIR to another folder.`);
    }
  }

  async *chunks(): AsyncIterable<Buffer> {
    yield* this.head;
    if (this.file) yield* this.file.createReadStream({ start: 0, autoClose: false });
  }

  async close(): Promise<void> {
    await this.file?.close();
  }
}
