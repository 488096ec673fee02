import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StoreFolder } from './folder';

/**
 * This process's place among those that share a folder. Each listens on a socket there, `<id>.member`, which the system
 * closes however the process ends. A file `<id>.lock` counts for as long as its member lives.
 */
export class Membership {
  private readonly id = randomBytes(8).toString('hex');
  private listener?: Server;

  constructor(private readonly folder: StoreFolder) {}

  /** Does nothing for a member, unless its socket has been deleted. */
  async join(): Promise<void> {
    if (await this.folder.isListening(`${this.id}.member`)) return;
    this.listener?.close();
    this.listener = createServer((socket) => socket.destroy()).unref();
    // A socket exists a moment before it listens, and under its real name would be cleared away as dead.
    await once(this.listener.listen(join(this.folder.shortPath, `${this.id}.new`)), 'listening');
    renameSync(this.file(`${this.id}.new`), this.file(`${this.id}.member`));
  }

  /** Within `exclusively`, so that of two that leave at once, the second knows that it is the last. */
  leave(): void {
    rmSync(this.file(`${this.id}.member`), { force: true });
    rmSync(this.file(`${this.id}.lock`), { force: true });
    this.listener?.close();
  }

  async hasCompany(): Promise<boolean> {
    return (await this.others('.member')).living > 0;
  }

  /** Runs `work` while no other member does. It is told whether one died in the middle of its own. */
  async exclusively<T>(work: (interrupted: boolean) => Promise<T>): Promise<T> {
    const lock = this.file(`${this.id}.lock`);
    let interrupted = false;
    for (;;) {
      // Each announces itself before it looks, so of two rivals at least one sees the other.
      writeFileSync(lock, '');
      try {
        const { living, dead } = await this.others('.lock');
        interrupted ||= dead > 0;
        if (living === 0) return await work(interrupted);
      } finally {
        rmSync(lock, { force: true });
      }
      await sleep(randomInt(10, 80));
    }
  }

  /** Within `exclusively`. Another member may take the lock once the folder has been deleted. */
  requireLock(): void {
    if (!existsSync(this.file(`${this.id}.lock`)) || !existsSync(this.file(`${this.id}.member`)))
      throw new Error('the folder was deleted meanwhile');
  }

  /** Counts the other members' files of one kind, and removes those of the dead. */
  private async others(suffix: string): Promise<{ living: number; dead: number }> {
    const counts = { living: 0, dead: 0 };
    for (const name of readdirSync(this.folder.path)) {
      if (!name.endsWith(suffix) || name.startsWith(this.id)) continue;
      if (await this.folder.isListening(name.replace(suffix, '.member'))) {
        counts.living++;
      } else if (existsSync(this.file(name))) {
        counts.dead++;
        rmSync(this.file(name), { force: true });
      }
    }
    return counts;
  }

  private file(name: string): string {
    return join(this.folder.path, name);
  }
}
