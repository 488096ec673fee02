import { constants } from 'node:fs';
import type { Attributes } from 'ssh2';
import { errorText, KiB, MiB } from '#core';
import { codedError, type Facts, hasCode, kindOf, type OpenFile, tolerate } from '../files/file-system';
import type { Session } from './session';

/** More than the SSH window, so that the line never runs dry. */
const UNDER_WAY_BYTES = 4 * MiB;
/** For all the large files of a process, whatever their connections. Each gets a mebibyte at least. */
const ALL_UNDER_WAY_BYTES = 8 * MiB;
const largeFiles = new Set<SftpFile>();
/** A request for this much is taken to be part of a large file. */
const LARGE_BYTES = 128 * KiB;
const MOST_READS = 64;
/**
 * Linux caches a write in one piece of memory. Larger pieces are more often ones that a virtual machine has handed back
 * to its host, and then the server takes twice as long.
 */
const WRITE_BYTES = 64 * KiB;

/** Some servers give a file's permissions without its type, or no mode at all. */
export function hasType({ mode = 0 }: Partial<Attributes>): boolean {
  return (mode & constants.S_IFMT) !== 0;
}

/** `untold` is the kind where the attributes do not say. */
export function factsOf(attributes: Partial<Attributes>, untold: Facts['kind'] = 'file'): Facts {
  const { mode = 0, size = 0, mtime = 0 } = attributes;
  return { kind: hasType(attributes) ? kindOf(mode) : untold, sizeBytes: size, modifiedMs: mtime * 1000 };
}

/** OpenSSH answers a full disk with the one word "Failure". */
export function explainWriteFailure(error: unknown): never {
  if (!hasCode(error, ['EFAILURE'])) throw error;
  throw codedError('EFAILURE', `${errorText(error)}. The server's disk may be full or read-only, or a quota used up.`);
}

export class SftpFile implements OpenFile {
  readonly blockBytes: number;

  constructor(
    private readonly session: Session,
    private readonly handle: Buffer,
    private readonly path: string,
    private readonly mode: 'read' | 'write',
  ) {
    session.openFiles++;
    // Streams come in blocks of a mebibyte, which need no copying if they are written as they are.
    this.blockBytes = mode === 'read' ? session.blockBytes : MiB;
  }

  /** The files of a connection share its window, so more for each would only take memory. */
  get depth(): number {
    const shareBytes = Math.max(
      MiB,
      Math.min(UNDER_WAY_BYTES / this.session.openFiles, ALL_UNDER_WAY_BYTES / largeFiles.size),
    );
    return Math.min(MOST_READS, Math.ceil(shareBytes / this.blockBytes));
  }

  private carry<T>(sizeBytes: number, move: () => Promise<T>): Promise<T> {
    if (sizeBytes < LARGE_BYTES) return move();
    largeFiles.add(this);
    return this.session.traffic.carry(sizeBytes, move);
  }

  async read(offset: number, sizeBytes: number): Promise<Buffer> {
    const block = Buffer.allocUnsafe(sizeBytes);
    const readBytes = await this.carry(sizeBytes, () =>
      this.session.request<number>(`read ${this.path}`, (sftp, done) =>
        sftp.read(this.handle, block, 0, sizeBytes, offset, done),
      ),
    );
    return block.subarray(0, readBytes);
  }

  write(offset: number, block: Buffer): Promise<void> {
    return this.carry(block.length, () => this.writePieces(offset, block)).catch(explainWriteFailure);
  }

  private async writePieces(offset: number, block: Buffer): Promise<void> {
    const { session, handle } = this;
    const mostBytes = Math.min(WRITE_BYTES, session.blockBytes);
    const requests: Promise<void>[] = [];
    for (let at = 0; at < block.length; at += mostBytes) {
      const sizeBytes = Math.min(mostBytes, block.length - at);
      requests.push(
        session.request(`write ${this.path}`, (sftp, done) =>
          sftp.write(handle, block, at, sizeBytes, offset + at, done),
        ),
      );
    }
    await Promise.all(requests);
  }

  async facts(): Promise<Facts> {
    const what = `examine ${this.path}`;
    return factsOf(await this.session.request<Attributes>(what, (sftp, done) => sftp.fstat(this.handle, done)));
  }

  async sync(): Promise<void> {
    if (!this.session.offers('fsync@openssh.com')) return;
    await this.session
      .request(`sync ${this.path}`, (sftp, done) => sftp.ext_openssh_fsync(this.handle, done))
      .catch(tolerate('ENOTSUP'))
      .catch(explainWriteFailure);
  }

  /** A server reads no further request during a sync, so this one goes by another channel or not at all. */
  async syncAhead(): Promise<void> {
    const { session, path } = this;
    if (!session.offers('fsync@openssh.com')) return;
    const handle = await session
      .requestAside<Buffer>(`open ${path}`, (side, done) => side.open(path, 'r', done))
      .catch(() => undefined);
    if (!handle) return;
    // Some systems report a failed write to only one sync, so a failure here must not be passed over.
    await Promise.all([
      session.requestAside(`sync ${path}`, (side, done) => side.ext_openssh_fsync(handle, done)),
      session.requestAside(`close ${path}`, (side, done) => side.close(handle, done)),
    ])
      .catch(tolerate('ENOTSUP'))
      .catch(explainWriteFailure);
  }

  async close(): Promise<void> {
    this.session.openFiles--;
    largeFiles.delete(this);
    const closed = this.session.request(`close ${this.path}`, (sftp, done) => sftp.close(this.handle, done));
    if (this.mode === 'write') await closed.catch(explainWriteFailure);
    else closed.catch(() => undefined);
  }
}
