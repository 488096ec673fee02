import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { errorCode } from '#core';

/** macOS allows a socket's path 103 bytes, and the longest name in the folder takes 24 of them. */
const MAX_FOLDER_BYTES = 79;

/** The private folder of the server's files, and a way to it that is short enough for a socket's address. */
export class StoreFolder {
  readonly path: string;
  readonly shortPath: string;

  constructor(dataDir: string) {
    this.path = resolve(dataDir, 'store');
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    chmodSync(this.path, 0o700);
    // A folder that holds other things, or is another user's, keeps its permissions.
    const isOurs = readdirSync(dataDir).every((name) => name === 'store' || name === 'spill');
    if (isOurs && statSync(dataDir).uid === process.getuid?.()) chmodSync(dataDir, 0o700);

    const name = `millrace-${randomBytes(8).toString('hex')}`;
    const fits = (path: string) => Buffer.byteLength(path) <= MAX_FOLDER_BYTES;
    this.shortPath = [this.path, join(tmpdir(), name)].find(fits) ?? join('/tmp', name);
    this.keepReachable();
  }

  /** Makes it again after it is deleted, but not what lay above the data folder: that was moved or removed on purpose. */
  restore(): void {
    const above = dirname(dirname(this.path));
    if (!existsSync(above)) throw new Error(`${above} is gone`);
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    this.keepReachable();
  }

  /** Systems clear old entries out of their temporary folder. */
  keepReachable(): void {
    if (!existsSync(this.shortPath) && existsSync(this.path)) symlinkSync(this.path, this.shortPath);
  }

  release(): void {
    if (this.shortPath !== this.path) rmSync(this.shortPath, { force: true });
  }

  connect(name: string): Socket {
    return connect(join(this.shortPath, name)).on('error', () => undefined);
  }

  /** Whether a process listens on this socket. Unlike a process id, that cannot be stale or belong to another. */
  isListening(name: string): Promise<boolean> {
    return new Promise((answer) => {
      const socket = this.connect(name);
      socket.on('error', (error) => answer(!['ENOENT', 'ECONNREFUSED'].includes(errorCode(error) as string)));
      socket.on('connect', () => {
        socket.destroy();
        answer(true);
      });
    });
  }
}
