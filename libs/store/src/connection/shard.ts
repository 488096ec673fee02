import { setTimeout as sleep } from 'node:timers/promises';
import type { StoreConfig } from '#config';
import { checkKind, checkSettings, type Info, notDurable, notReplayed, notReplicated, readInfo } from './checks';
import type { Argument, Script } from './connection';
import type { Link } from './link';
import { MemoryGauge } from './memory-gauge';
import { ifOffered, probeCommands } from './probe';

const WAIT_MS = 1500;
/** That of `appendfsync everysec`, with a margin. */
const SYNC_PERIOD_MS = 1020;
const MAX_REPLICA_LAG_S = 10;
/** A replica also leaves when it is promoted. Writes wait this long for it, so that news of the failover comes first. */
const REPLICA_GRACE_MS = 5000;

/** WAIT and WAITAOF cover a connection's own writes and all before them. This one write leaves nothing behind. */
const MARK = `#!lua flags=allow-oom
redis.call('SET', KEYS[1], '')
return redis.call('DEL', KEYS[1])`;

/** A primary server, for the life of one link to it. */
export class Shard {
  readonly memory: MemoryGauge;
  /** Unset if the server has no `maxmemory`. */
  memoryLimitBytes?: number;
  /** Whether it is not known to sync before each reply. */
  waitsForDisk = false;
  /** It has no replica, or has just lost one: a failover may have replaced it. */
  lacksReplica = false;
  private readonly loadedScripts = new Set<string>();
  private runId?: string;
  private showsConfig = true;
  private hidesRights = false;
  private hasWaitAof = false;
  private hasWait = false;
  private replicas = 0;
  private replicasSeenAtMs = 0;
  /** A wait blocks its connection, so waits have their own. It reaches the same server, and ends with `link`. */
  private waitLink?: Link;
  private lastWait: Promise<unknown> = Promise.resolve();
  private nextWait?: Promise<void>;

  constructor(
    readonly link: Link,
    private readonly config: StoreConfig,
    private readonly openAnother: () => Promise<Link>,
  ) {
    this.memory = new MemoryGauge(link);
    // Under Sentinel, a primary that is found without a replica may have just lost it to a failover.
    if (config.sentinel) [this.replicas, this.replicasSeenAtMs] = [1, performance.now()];
  }

  /** Whether a reply alone does not show that a write is safe. */
  get needsConfirmation(): boolean {
    return this.waitsForDisk || (this.hasWait && this.replicas > 0);
  }

  /** Throws a FatalError for a server that must not be used, and another error for one that is not available. `spareKey` gives a key of its slots that holds nothing. */
  async check(spareKey: () => string): Promise<void> {
    if (this.runId === undefined) {
      const server = await readInfo(this.link, 'server');
      checkKind(server, this.config);
      await probeCommands(this.link, spareKey());
      this.hasWait = (await ifOffered(this.link.send('wait', [0, 1]))) !== undefined;
      this.hasWaitAof = (await ifOffered(this.link.send('waitaof', [0, 0, 1]))) !== undefined;
      this.runId = server.run_id ?? '';
    }
    // PING is refused by a server that cannot write to its disk.
    const [info] = await Promise.all([this.memory.info('persistence', 'replication'), this.link.send('ping', [])]);
    checkSettings(info, this.config);
    if (this.config.durability === 'disk') {
      await this.checkDisk(info);
      await this.checkReplay();
    }
    this.countReplicas(info);
    if (this.config.durability === 'disk' && !this.hasWait && Number(info.connected_slaves) > 0) throw notReplicated();
    this.memoryLimitBytes = Math.floor(Number(info.maxmemory) * 0.7) || undefined;
  }

  /** A server that hides its `appendfsync` may have it set to `no`, and would then keep every write waiting. */
  async checkHiddenFsync(key: string): Promise<void> {
    if (!this.waitsForDisk || this.showsConfig) return;
    for (let attempt = 0; attempt < 4; attempt++) if (await this.wait(key, 0)) return;
    throw notDurable('it does not sync its append-only file');
  }

  run(script: Script, key: string, args: Argument[], binary?: boolean): Promise<unknown> {
    if (this.loadedScripts.has(script.sha)) return this.link.send('evalsha', [script.sha, 1, key, ...args], binary);
    this.loadedScripts.add(script.sha);
    return this.link.send('eval', [script.source, 1, key, ...args], binary);
  }

  forgetScripts(): void {
    this.loadedScripts.clear();
  }

  /**
   * Resolves once all that the server had written before this call is safe, whoever wrote it: a script that is sent
   * again may write nothing, and rely on its first run. Callers share a wait. `key` is any key of this shard.
   */
  async confirm(key: string): Promise<void> {
    if (this.waitsForDisk) await sleep(SYNC_PERIOD_MS);
    if (!this.nextWait) {
      this.nextWait = this.lastWait.then(async () => {
        this.nextWait = undefined;
        if (this.waitsForDisk) await this.outlastSyncs(key);
        while (!(await this.wait(key, this.hasWait ? this.replicas : 0)));
      });
      this.lastWait = this.nextWait.catch(() => undefined);
    }
    return this.nextWait;
  }

  /**
   * With `appendfsync everysec`, Valkey 9.1 answers WAITAOF before it has synced. What is certain is that a write starts
   * a sync if none runs and none began in the last second. So this sees out one that may be older than the callers'
   * writes, which are a second old by now, and then the one after it.
   */
  private async outlastSyncs(key: string): Promise<void> {
    const link = (this.waitLink ??= await this.openWaitLink());
    for (let round = 0; round < 2; round++) {
      await this.mark(link, key);
      while (Number((await readInfo(link, 'persistence')).aof_pending_bio_fsync) > 0) await sleep(2);
    }
  }

  private async wait(key: string, replicas: number): Promise<boolean> {
    const link = (this.waitLink ??= await this.openWaitLink());
    const [, disk, copies] = await Promise.all([
      this.mark(link, key),
      this.waitsForDisk ? (link.send('waitaof', [1, 0, WAIT_MS]) as Promise<number[]>) : [1],
      replicas > 0 ? (link.send('wait', [replicas, WAIT_MS]) as Promise<number>) : 0,
    ]);
    return disk[0] === 1 && copies >= replicas;
  }

  private mark(link: Link, key: string): Promise<unknown> {
    const slotTag = /\{([^}]+)\}/.exec(key)?.[1] ?? key;
    return link.send('eval', [MARK, 1, `${this.config.prefix}:{${slotTag}}:confirm`]);
  }

  private async openWaitLink(): Promise<Link> {
    const link = await this.openAnother().catch((error: unknown) => {
      this.link.end(error as Error);
      throw error;
    });
    this.link.onEnd(() => link.end(new Error('the connection was closed')));
    link.onEnd(() => this.link.end(link.cause as Error));
    try {
      if (((await readInfo(link, 'server')).run_id ?? '') !== this.runId) throw new Error('it has been replaced');
    } catch (error) {
      link.end(error as Error);
      throw error;
    }
    return link;
  }

  private async checkDisk(info: Info): Promise<void> {
    if (info.aof_enabled !== '1') throw notDurable('its append-only file is off');
    const reply = this.showsConfig
      ? await ifOffered(this.link.send('config', ['GET', 'appendfsync', 'no-appendfsync-on-rewrite']))
      : undefined;
    const list = (reply ?? []) as string[];
    const setting = (name: string) => (list.includes(name) ? list[list.indexOf(name) + 1] : undefined);
    const fsync = setting('appendfsync');
    this.showsConfig = fsync !== undefined;
    this.waitsForDisk = fsync !== 'always';
    if (fsync === 'no') throw notDurable('its appendfsync is no');
    if (setting('no-appendfsync-on-rewrite') === 'yes') throw notDurable('its no-appendfsync-on-rewrite is yes');
    if (this.waitsForDisk && !this.hasWaitAof) {
      throw notDurable(`its appendfsync is ${fsync ?? 'not shown'} and it does not offer WAITAOF`);
    }
  }

  /**
   * Valkey 9.1 and Redis 7 replay their append-only file as the default user, and skip each script's writes if that user
   * may not make them. So the common `user default off` loses everything at a restart, with only a line in their log.
   */
  private async checkReplay(): Promise<void> {
    if ((this.link.username ?? 'default') === 'default' || this.hidesRights) return;
    const verdict = await ifOffered(this.link.send('acl', ['DRYRUN', 'default', 'SET', `${this.config.prefix}:`, '']));
    // A managed server shows neither its settings nor its users.
    this.hidesRights = verdict === undefined && !this.showsConfig;
    if (verdict !== 'OK' && !this.hidesRights) throw notReplayed(verdict !== undefined);
  }

  private countReplicas(info: Info): void {
    let online = 0;
    for (let index = 0; index < Number(info.connected_slaves); index++) {
      const lag = /state=online.*lag=(\d+)/.exec(info[`slave${index}`] ?? '')?.[1];
      if (Number(lag) < MAX_REPLICA_LAG_S) online++;
    }
    this.lacksReplica = online < Math.max(1, this.replicas);
    if (online < this.replicas && performance.now() - this.replicasSeenAtMs < REPLICA_GRACE_MS) return;
    this.replicas = online;
    this.replicasSeenAtMs = performance.now();
  }
}
