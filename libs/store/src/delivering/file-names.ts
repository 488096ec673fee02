import type { FileNames, NameEntry } from '#connectors';
import type { Connection } from '../connection/connection';
import { listOf } from '../scripting/script';
import { Space } from '../scripting/space';
import * as scripts from './scripts';

/** The names that deliveries of any route are about to use. On a cluster they lie on one shard. */
export class StoredFileNames implements FileNames {
  private readonly space: Space;

  constructor(connection: Connection, prefix: string) {
    // No route's name starts with an underscore.
    this.space = new Space(connection, prefix, '_file-names');
  }

  async reserve(entries: NameEntry[]): Promise<string[][]> {
    const { ahead } = await this.space.run(scripts.fileNames, { entries }, { durable: true });
    return listOf(ahead).map((holders) => listOf(holders));
  }

  async release(entries: NameEntry[]): Promise<void> {
    await this.space.run(scripts.fileNames, { entries, release: true });
  }

  async remembers(fingerprint: string, modifiedMs: number): Promise<boolean> {
    const [score, untilMs] = await Promise.all([
      this.space.command('zscore', 'fingerprints', [fingerprint]),
      this.space.command<string | null>('get', 'forgotten-until'),
    ]);
    return score !== null || modifiedMs <= Number(untilMs);
  }
}
