import type { FileNames, NameEntry } from '#connectors';
import type { Connection } from '../connection/connection';
import { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import * as scripts from './scripts';

/** The names that deliveries of any route are about to use. On a cluster they lie on one shard. */
export class StoredFileNames implements FileNames {
  private readonly routeKeys: RouteKeys;

  constructor(connection: Connection, prefix: string) {
    // No route's name starts with an underscore.
    this.routeKeys = new RouteKeys(connection, prefix, '_file-names');
  }

  async reserve(entries: NameEntry[]): Promise<string[][]> {
    const { ahead } = await this.routeKeys.run(scripts.fileNames, { entries }, { durable: true });
    return listOf(ahead).map((holders) => listOf(holders));
  }

  async release(entries: NameEntry[]): Promise<void> {
    await this.routeKeys.run(scripts.fileNames, { entries, release: true });
  }

  async remembers(fingerprint: string, modifiedMs: number): Promise<boolean> {
    const [score, untilMs] = await Promise.all([
      this.routeKeys.command('zscore', 'fingerprints', [fingerprint]),
      this.routeKeys.command<string | null>('get', 'forgotten-until'),
    ]);
    return score !== null || modifiedMs <= Number(untilMs);
  }
}
