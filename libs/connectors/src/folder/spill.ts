import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { hasCode, MISSING, tolerate } from '../files/file-system';
import { readExactly, writeFile } from '../files/transfer';
import { makeDurableFolder } from '../files/walk';
import { FileGoneError } from '../mailboxes/mailbox';
import { mapOverlapped } from '../overlap';
import type { Spill } from '../spill';
import { LocalFileSystem } from './file-system';

export class FolderSpill implements Spill {
  private readonly fs: LocalFileSystem;

  constructor(private readonly root: string) {
    this.fs = new LocalFileSystem(root);
  }

  get isLocal(): boolean {
    return this.fs.isOnLocalDisk;
  }

  async put(name: string, content: Buffer | AsyncIterable<Buffer>): Promise<void> {
    const { fs, root } = this;
    const folder = posix.dirname(`${root}/${name}`);
    const partial = `${folder}/${randomUUID()}.part`;
    await makeDurableFolder(fs, root, folder);
    try {
      await writeFile(fs, partial, content);
      await fs.rename(partial, `${root}/${name}`);
    } catch (error) {
      await fs.remove(partial).catch(() => undefined);
      throw error;
    }
    await fs.syncFolder(folder);
  }

  async *read(name: string, offset: number, sizeBytes: number): AsyncIterable<Buffer> {
    try {
      yield* readExactly(this.fs, `${this.root}/${name}`, offset, sizeBytes);
    } catch (error) {
      throw hasCode(error, ['ENOENT']) ? new FileGoneError(`${this.root}/${name} is missing from the spill.`) : error;
    }
  }

  async remove(names: string[]): Promise<void> {
    await mapOverlapped(names, this.fs.overlap, (name) => this.fs.remove(`${this.root}/${name}`));
  }

  async *list(folder: string): AsyncGenerator<{ name: string; modifiedMs: number }> {
    const entries = await this.fs.list(`${this.root}/${folder}`, () => true).catch(tolerate(...MISSING));
    for (const { name, facts } of entries ?? []) {
      if (facts.kind === 'file') yield { name: posix.join(folder, name), modifiedMs: facts.modifiedMs };
    }
  }

  close(): Promise<void> {
    return this.fs.close();
  }
}
