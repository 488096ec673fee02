import { identityOf, locationOf, locationOfIdentity, type FolderUse, type Place, type UseRecord } from '#connectors';
import { shortHash } from '#core';
import type { RouteKeys } from '../scripting/route-keys';

export type Reads = 'once' | 'again';

/**
 * The folders and mailboxes that a route has used, by identity. The hash `places` holds each folder's use, `lines`
 * each mailbox's line, and `reads` how often a server lets a file be read. A path that changes from relative to
 * absolute, or back, is still the same place.
 */
export class Places {
  constructor(
    private readonly routeKeys: RouteKeys,
    private readonly projectFolder: string,
    /** Those of the routes that this one replaces. */
    private readonly former: Places[] = [],
  ) {}

  useOf(place: Place): UseRecord {
    return {
      load: async () => {
        const use = await this.recordOf('places', place);
        return use === undefined ? undefined : (JSON.parse(use) as FolderUse);
      },
      save: async (use) => {
        await this.routeKeys.command('hset', 'places', [identityOf(place), JSON.stringify(use)]);
      },
    };
  }

  /** A mailbox's line is named after where it was at its first use, and keeps that name when the project is moved. */
  async lineOf(place: Place): Promise<string> {
    const [identity, lines] = [identityOf(place), await this.read('lines')];
    const known = lines.get(identity);
    if (known) return known;
    const first = shortHash(locationOf(place), 12);
    // The name is in use if a mailbox that has moved with the project was once at this location.
    const free = [...lines.values()].includes(first) ? shortHash(`${identity} ${first}`, 12) : first;
    await this.routeKeys.command('hsetnx', 'lines', [identity, this.entryOf(place, lines) ?? free], { durable: true });
    return this.routeKeys.command('hget', 'lines', [identity], { durable: true });
  }

  async knownLineOf(place: Place): Promise<string | undefined> {
    return this.entryOf(place, await this.read('lines'));
  }

  /** Undefined until a file has been read there. */
  async readsOf(place: Place): Promise<Reads | undefined> {
    return (await this.recordOf('reads', place)) as Reads | undefined;
  }

  /** `once` is never overwritten, since a server may treat files differently. */
  async noteReads(place: Place, reads: Reads): Promise<void> {
    await this.routeKeys.command(reads === 'once' ? 'hset' : 'hsetnx', 'reads', [identityOf(place), reads]);
  }

  /** What only a replaced route has recorded is copied, so that it outlasts `replaces`. */
  private async recordOf(key: 'places' | 'reads', place: Place): Promise<string | undefined> {
    for (const places of [this, ...this.former]) {
      const record = this.entryOf(place, await places.read(key));
      if (record === undefined) continue;
      if (places !== this) await this.routeKeys.command('hsetnx', key, [identityOf(place), record]);
      return record;
    }
    return undefined;
  }

  private async read(key: string): Promise<Map<string, string>> {
    return new Map(Object.entries(await this.routeKeys.command<Record<string, string>>('hgetall', key)));
  }

  private entryOf(place: Place, entries: Map<string, string>): string | undefined {
    const location = locationOf(place);
    const isHere = ([identity]: [string, string]) => locationOfIdentity(identity, this.projectFolder) === location;
    return entries.get(identityOf(place)) ?? [...entries].find(isHere)?.[1];
  }
}
