import { constants, statSync, type Stats } from 'node:fs';
import { posix } from 'node:path';
import { KiB, MiB, steadyNow } from '#core';
import {
  DENIED,
  type Entry,
  examine,
  type Facts,
  type FileSystem,
  hasCode,
  kindOf,
  MISSING,
  type OpenFile,
  tolerate,
  type Watch,
  type WholeFile,
} from '../files/file-system';
import { closingAfter, writeFile } from '../files/transfer';
import { mapOverlapped } from '../overlap';
import { mountPointOf, readMounts, remoteMountOf, type Mounts } from './mounts';
import { isLossy, nameFromLatin1, systemPath } from './raw-names';
import { callsFor, directCalls, type SystemCalls } from './system-calls';
import { FolderWatch } from './watch';

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_TRUNC, O_NOFOLLOW, O_NONBLOCK } = constants;
/** A link or a FIFO put in a file's place must neither lead elsewhere nor block. */
const FLAGS = {
  read: O_RDONLY | O_NOFOLLOW | O_NONBLOCK,
  write: O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK,
  create: O_WRONLY | O_CREAT | O_EXCL,
};
const QUICK_BYTES = 64 * KiB;
/** Syncs that are under way together share one commit of the file system's journal. */
const WRITTEN_AT_ONCE = 32;
const MOUNTS_VALID_MS = 30_000;
/** A folder's times are coarse, so a change that follows another within this time may leave them as they are. */
const TIME_STEP_MS = 2000;
const NO_THROW = { throwIfNoEntry: false };

let latest: { mounts: Mounts; untilMs: number } | undefined;

/** The folders of many routes ask at about the same time, and share a reading. */
function recentMounts(): Mounts {
  if (!latest || latest.untilMs < steadyNow()) latest = { mounts: readMounts(), untilMs: steadyNow() + 100 };
  return latest.mounts;
}

function factsOf({ mode, size, mtimeMs, ctimeMs, dev, ino }: Stats): Facts {
  return { kind: kindOf(mode), sizeBytes: size, modifiedMs: mtimeMs, changedMs: ctimeMs, device: dev, inode: ino };
}

class LocalFile implements OpenFile {
  readonly blockBytes = MiB;
  readonly depth = 2;

  constructor(
    private readonly calls: SystemCalls,
    private readonly fd: number,
  ) {}

  private transfer(name: 'read' | 'write', block: Buffer, offset: number): Promise<number> {
    return this.calls[block.length > QUICK_BYTES ? 'slow' : 'quick'](name, this.fd, block, 0, block.length, offset);
  }

  async read(offset: number, sizeBytes: number): Promise<Buffer> {
    const block = Buffer.allocUnsafe(sizeBytes);
    return block.subarray(0, await this.transfer('read', block, offset));
  }

  async write(offset: number, block: Buffer): Promise<void> {
    const writtenBytes = await this.transfer('write', block, offset);
    if (writtenBytes < block.length) await this.write(offset + writtenBytes, block.subarray(writtenBytes));
  }

  async facts(): Promise<Facts> {
    return factsOf(await this.calls.quick<Stats>('fstat', this.fd));
  }

  sync(): Promise<void> {
    return this.calls.slow('fsync', this.fd);
  }

  close(): Promise<void> {
    return this.calls.quick('close', this.fd);
  }
}

/** Folders on this machine, or mounted on it. */
export class LocalFileSystem implements FileSystem {
  readonly local = true;
  private readonly places: string[];
  private chosen?: { calls: SystemCalls; untilMs: number };

  /** `others` are the further folders that it will be used for, absolute or within `root`. */
  constructor(root: string, ...others: string[]) {
    this.places = [root, ...others.map((path) => posix.resolve(root, path))];
  }

  get isOnLocalDisk(): boolean {
    return this.calls === directCalls;
  }

  /** Many at once on a local disk, where they are then handed to a thread together. */
  get overlap(): number {
    return this.isOnLocalDisk ? 256 : 4;
  }

  private get calls(): SystemCalls {
    if (!this.chosen || this.chosen.untilMs < steadyNow()) {
      const mounts = recentMounts();
      const remote = this.places.map((path) => remoteMountOf(path, mounts)).find(Boolean);
      this.chosen = { calls: callsFor(remote), untilMs: steadyNow() + MOUNTS_VALID_MS };
    }
    return this.chosen.calls;
  }

  isOrdinary(): Promise<boolean> {
    return Promise.resolve(true);
  }

  async list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    let names = await this.calls.slow<string[]>('readdir', systemPath(folder));
    if (names.some(isLossy)) {
      names = (await this.calls.slow<string[]>('readdir', systemPath(folder), 'latin1')).map(nameFromLatin1);
    }
    return examine(this, folder, names.filter(wanted));
  }

  /** A network mount does not tell what other machines do. */
  watch(folder: string): Watch | undefined {
    try {
      return this.isOnLocalDisk ? new FolderWatch(folder) : undefined;
    } catch {
      return undefined;
    }
  }

  /** A network mount may hang, and may give times from its cache. */
  versionOfFolder(folder: string): string | undefined {
    try {
      if (!this.isOnLocalDisk) return undefined;
      const { dev, ino, ctimeMs } = statSync(systemPath(folder));
      return ctimeMs < Date.now() - TIME_STEP_MS ? `${dev} ${ino} ${ctimeMs}` : undefined;
    } catch {
      return undefined;
    }
  }

  async locate(folder: string): Promise<{ realPath: string; mountPoint?: string }> {
    const realPath = await this.calls.quick<string>('realpath', folder);
    return { realPath, mountPoint: mountPointOf(realPath, readMounts()) };
  }

  private stats(path: string): Promise<Stats | undefined> {
    return this.calls.quick('lstat', systemPath(path), NO_THROW);
  }

  async facts(path: string): Promise<Facts | undefined> {
    try {
      const stats = await this.stats(path);
      return stats && factsOf(stats);
    } catch (error) {
      return tolerate(...MISSING)(error);
    }
  }

  async open(path: string, mode: keyof typeof FLAGS): Promise<OpenFile> {
    const { calls } = this;
    // Finding room for a new file can take a busy disk a millisecond.
    return new LocalFile(
      calls,
      await calls[mode === 'read' ? 'quick' : 'slow']<number>('open', systemPath(path), FLAGS[mode]),
    );
  }

  async withFile<T>(path: string, mode: 'read' | 'write', task: (file: OpenFile) => Promise<T>): Promise<T> {
    return closingAfter(await this.open(path, mode), task);
  }

  async writeAll(files: WholeFile[], signal: AbortSignal): Promise<void> {
    await mapOverlapped(files, WRITTEN_AT_ONCE, ({ path, content }) => writeFile(this, path, content, signal));
  }

  rename(from: string, to: string): Promise<void> {
    return this.calls.quick('rename', systemPath(from), systemPath(to));
  }

  /** Node has no rename that refuses to replace, but a link does. */
  async moveNew(from: string, to: string): Promise<void> {
    try {
      await this.calls.quick('link', systemPath(from), systemPath(to));
    } catch (error) {
      if (hasCode(error, [...DENIED, 'ENOTSUP', 'ENOSYS', 'EMLINK'])) return this.moveOverPlaceholder(from, to);
      if (!hasCode(error, ['EEXIST'])) throw error;
      const [source, target] = [await this.stats(from), await this.stats(to)];
      const isLinked = source && source.nlink > 1 && source.ino === target?.ino && source.dev === target.dev;
      if (!isLinked) throw error;
    }
    await this.remove(from);
  }

  /** For file systems without links, and other users' files, which Linux does not let us link. */
  private async moveOverPlaceholder(from: string, to: string): Promise<void> {
    await this.calls.quick('close', await this.calls.quick('open', systemPath(to), 'wx'));
    try {
      await this.rename(from, to);
    } catch (error) {
      if (!hasCode(error, ['ETIMEDOUT']) && (await this.stats(to))?.size === 0) await this.remove(to);
      throw error;
    }
  }

  remove(path: string): Promise<void> {
    return this.calls.quick<undefined>('unlink', systemPath(path)).catch(tolerate(...MISSING));
  }

  async makeFolder(path: string): Promise<boolean> {
    return (await this.calls.quick('mkdir', systemPath(path), { recursive: true })) !== undefined;
  }

  removeFolder(path: string): Promise<boolean> {
    return this.calls.slow('rmdir', systemPath(path)).then(
      () => true,
      (error: unknown) => hasCode(error, MISSING) || (tolerate('ENOTEMPTY', 'EEXIST')(error) ?? false),
    );
  }

  async syncFolder(path: string): Promise<void> {
    // A folder may be gone or write-only, and some file systems cannot sync one.
    await this.withFile(`${path}/.`, 'read', (folder) => folder.sync()).catch(
      tolerate(...MISSING, ...DENIED, 'EINVAL', 'ENOTSUP', 'EISDIR'),
    );
  }

  async close(): Promise<void> {}
}
