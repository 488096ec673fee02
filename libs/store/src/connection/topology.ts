import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import { Command } from 'ioredis';
import type { StoreConfig } from '#config';
import { checkCertificates, checkFormat, refusal } from './checks';
import type { Address, Endpoint } from './endpoint';
import { isSlotMoving, Link } from './link';
import { checkStillPrimary } from './sentinels';
import { Shard } from './shard';

/** The slots that one primary serves. Outside a cluster there is one range, whose address ioredis finds. */
interface Range {
  first: number;
  last: number;
  address?: Address;
}

type SlotsReply = [first: number, last: number, primary: [host: string | null, port: number]][];

const nameOf = (address?: Address): string => (address ? `${address.host}:${address.port}` : '');

/** The store's primaries, each behind a link that has passed the checks. */
export class Topology {
  private ranges: Range[] = [];
  private shards = new Map<string, Shard>();
  private readonly links = new Set<Link>();
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly config: StoreConfig,
    private readonly onLoss: (cause: Error) => void,
  ) {}

  get memoryLimitBytes(): number | undefined {
    const limits = [...this.shards.values()].flatMap((shard) => shard.memoryLimitBytes ?? []);
    return limits.length > 0 ? Math.min(...limits) : undefined;
  }

  get whole(): boolean {
    return this.shards.size > 0 && this.live().length === this.shards.size;
  }

  live(): Shard[] {
    return [...this.shards.values()].filter((shard) => !shard.link.cause);
  }

  /** Nothing while that shard is away. */
  shardOf(key: string): Shard | undefined {
    const shard = this.shards.get(this.ownerOf(key, this.ranges));
    return shard?.link.cause ? undefined : shard;
  }

  /** Finds the primaries, links to those that have no link, and checks them all. Healthy shards work on if it throws. */
  async refresh(): Promise<void> {
    const ranges = this.endpoint.seeds ? await this.askLayout(this.endpoint.seeds) : [{ first: 0, last: 16383 }];
    const addresses = new Map(ranges.map(({ address }: Range) => [nameOf(address), address]));
    const next = new Map<string, Shard>();
    try {
      const checks = [...addresses].map(([name, address]) => this.checkShard(name, address, next, ranges));
      const failures = (await Promise.allSettled(checks)).filter((result) => result.status === 'rejected');
      const failure = failures.find(({ reason }) => refusal(reason) !== undefined) ?? failures[0];
      if (failure) throw failure.reason;
      const formatKey = `${this.config.prefix}:format`;
      const owner = next.get(this.ownerOf(formatKey, ranges));
      if (!owner) throw new Error('the cluster does not serve every slot');
      await checkFormat(owner.link, formatKey).catch((error: unknown) => {
        // It was checked before, and other slots work on while this one moves.
        if (!isSlotMoving(error) || this.shards.size === 0) throw error;
      });
      if (!this.live().includes(owner)) await owner.checkHiddenFsync(formatKey);
    } catch (error) {
      for (const [name, shard] of next) if (this.shards.get(name) !== shard) shard.link.end(error as Error);
      throw error;
    }
    const before = this.shards;
    this.shards = next;
    this.ranges = ranges;
    for (const [name, shard] of before) if (next.get(name) !== shard) shard.link.end(new Error('it was replaced'));
  }

  /** A link of its own to a primary, for what cannot share one. */
  openAnyLink(): Promise<Link> {
    return this.openLink(this.ranges[0]?.address);
  }

  endLinks(cause: Error): void {
    for (const link of this.links) link.end(cause);
  }

  close(): void {
    this.closed = true;
    this.endLinks(new Error('the connection was closed'));
  }

  private ownerOf(key: string, ranges: Range[]): string {
    if (!this.endpoint.seeds) return '';
    const slot = new Command('get', [key]).getSlot();
    return nameOf(ranges.find(({ first, last }) => first <= slot && slot <= last)?.address);
  }

  private spareKeyOf(name: string, ranges: Range[]): string {
    for (;;) {
      const key = `${this.config.prefix}:{_probe-${randomUUID()}}`;
      if (this.ownerOf(key, ranges) === name) return key;
    }
  }

  private async checkShard(
    name: string,
    address: Address | undefined,
    into: Map<string, Shard>,
    ranges: Range[],
  ): Promise<void> {
    const known = this.shards.get(name);
    const shard = known && !known.link.cause ? known : await this.openShard(name, address);
    into.set(name, shard);
    try {
      await shard.check(() => this.spareKeyOf(name, ranges));
      if (this.config.sentinel && shard.lacksReplica) await checkStillPrimary(this.endpoint.options, shard.link);
    } catch (error) {
      shard.link.end(error as Error);
      throw refusal(error) === undefined ? (shard.link.cause as Error) : error;
    }
  }

  private async openShard(name: string, address?: Address): Promise<Shard> {
    const link = await this.openLink(address);
    const shard = new Shard(link, this.config, () => this.openLink(address));
    link.onEnd(() => {
      if (this.shards.get(name) === shard) this.onLoss(link.cause as Error);
    });
    return shard;
  }

  private async openLink(address?: Address): Promise<Link> {
    if (this.closed) throw new Error('the connection was closed');
    checkCertificates(this.endpoint);
    const { tls } = this.endpoint.options;
    const named = tls && address && !isIP(address.host) && { tls: { ...tls, servername: address.host } };
    const link = new Link({ ...this.endpoint.options, ...address, ...named });
    this.links.add(link);
    link.onEnd(() => this.links.delete(link));
    return link.open();
  }

  /** Asks a linked node if there is one, and else each node ever named, until one sees a working cluster. */
  private async askLayout(seeds: Address[]): Promise<Range[]> {
    const known = this.ranges.map((range) => range.address as Address);
    const candidates = [...new Map([...known, ...seeds].map((address) => [nameOf(address), address]))];
    const linkTo = (name: string) => this.live().find((shard) => shard === this.shards.get(name))?.link;
    let failure: unknown;
    for (const [name, address] of candidates.sort(([a], [b]) => Number(!linkTo(a)) - Number(!linkTo(b)))) {
      let own: Link | undefined;
      try {
        const link = linkTo(name) ?? (own = await this.openLink(address));
        const [state, slots] = await Promise.all([link.send('cluster', ['INFO']), link.send('cluster', ['SLOTS'])]);
        if (!(state as string).includes('cluster_state:ok')) throw new Error('the cluster is down');
        return (slots as SlotsReply).map(([first, last, [host, port]]) => {
          return { first, last, address: { host: host || address.host, port } };
        });
      } catch (error) {
        if (refusal(failure) === undefined) failure = own?.cause ?? error;
      } finally {
        own?.end(new Error('the connection was closed'));
      }
    }
    throw failure;
  }
}
