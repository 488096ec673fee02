import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, Redis } from 'ioredis';
import type { StoreConfig } from '#config';
import { GiB, StoreAwayError, untilAborted, type Log } from '#core';
import type { Argument, CallOptions, Connection, Script } from './connection';
import { Endpoint } from './endpoint';
import { isReply, isSlotMoving } from './link';
import { createQueueClient } from './queue-client';
import type { Shard } from './shard';
import { backoffMs, Supervisor } from './supervisor';

/** For a server on this machine, which would go on confirming writes to files that have been deleted. */
export interface DiskCheck {
  /** Its files are known to be gone. Costs nothing. */
  readonly missing: boolean;
  /** It has stopped for lack of space. Costs nothing. */
  readonly isFull: boolean;
  /** Whether all that the server has written so far would be there after a restart. Cheap enough for each commit. */
  isInPlace(): boolean;
}

export interface ConnectOptions {
  log: Log;
  disk?: DiskCheck;
  /** Gives up on a store that has not yet been reached, and closes the connection. Has no effect after `opened`. */
  signal?: AbortSignal;
}

const DEFAULT_MEMORY_BYTES = GiB;
/** The server takes no call at all, so the link is given up and a new one has to pass the checks. */
const SERVER_UNAVAILABLE = /^(LOADING|READONLY|BUSY|MISCONF|CLUSTERDOWN|MASTERDOWN|UNBLOCKED|NOAUTH) /;
/** Other calls still work, and may be the ones that free memory. */
const WRITE_REFUSED = /^(OOM|NOREPLICAS) /;
/** Refused writes that are further apart than this are logged as separate outages. */
const QUIET_MS = 10_000;

type Send = (shard: Shard) => Promise<unknown>;

class StoreConnection implements Connection {
  private readonly endpoint: Endpoint;
  private readonly supervisor: Supervisor;
  private queues?: Redis | Cluster;
  private writeRefusedAtMs = -Infinity;
  private lastUsedBytes = 0;
  readonly opened: Promise<void>;

  constructor(
    private readonly config: StoreConfig,
    private readonly options: ConnectOptions,
  ) {
    this.endpoint = new Endpoint(config);
    this.supervisor = new Supervisor(this.endpoint, config, options.log);
    this.opened = inTime(this.supervisor.opened, options.signal);
    this.opened.catch(() => this.close());
    if (options.signal?.aborted) void this.close();
  }

  get ready(): boolean {
    return this.supervisor.ready && !this.options.disk?.missing;
  }

  get memoryLimitBytes(): number {
    return this.config.memory ?? this.supervisor.topology.memoryLimitBytes ?? DEFAULT_MEMORY_BYTES;
  }

  get assumesMemoryLimit(): boolean {
    return (this.config.memory ?? this.supervisor.topology.memoryLimitBytes) === undefined;
  }

  get isLocal(): boolean {
    return this.endpoint.options.path !== undefined;
  }

  get diskIsFull(): boolean {
    return this.options.disk?.isFull ?? this.supervisor.diskIsFull;
  }

  usedBytes(key: string): number {
    // A call that waits for the store would otherwise go on with no reading at all.
    const usedBytes = this.supervisor.topology.shardOf(key)?.memory.usedBytes ?? this.lastUsedBytes;
    return (this.lastUsedBytes = usedBytes);
  }

  measureMemory(key: string, signal?: AbortSignal): Promise<number> {
    return inTime(
      this.call((shard) => shard.memory.measure(), key, { signal }),
      signal,
    ) as Promise<number>;
  }

  get queueClient(): Redis | Cluster {
    if (!this.queues) {
      this.queues = createQueueClient(this.endpoint);
      if (this.supervisor.closed) this.queues.disconnect();
    }
    return this.queues;
  }

  run(script: Script, key: string, args: Argument[], options: CallOptions = {}): Promise<unknown> {
    const send: Send = (shard) => shard.run(script, key, args, options.binary);
    return inTime(this.call(send, key, options, script), options.signal);
  }

  command(name: string, key: string, args: Argument[] = [], options: CallOptions = {}): Promise<unknown> {
    const send: Send = (shard) => shard.link.send(name, [key, ...args], options.binary);
    return inTime(this.call(send, key, options), options.signal);
  }

  publish(channel: string, text: string): void {
    const [shard] = this.supervisor.topology.live();
    shard?.link.send('publish', [channel, text]).catch(() => undefined);
  }

  async subscribe(channel: string, listener: (text: string) => void, until?: AbortSignal): Promise<void> {
    const { supervisor } = this;
    supervisor.subscriptions.add(channel, listener);
    until?.addEventListener('abort', () => supervisor.subscriptions.remove(channel, listener));
    supervisor.hurry();
    while (!supervisor.subscriptions.isActive(channel)) {
      if (supervisor.closed) throw this.away();
      await supervisor.nextPass();
    }
  }

  close(): Promise<void> {
    this.supervisor.close();
    if (this.queues && this.queues.status !== 'end') this.queues.disconnect();
    return Promise.resolve();
  }

  private async call(send: Send, key: string, { durable, signal }: CallOptions, script?: Script): Promise<unknown> {
    for (let failures = 0; !this.supervisor.closed; failures++) {
      const shard = this.supervisor.topology.shardOf(key);
      if (!shard || this.options.disk?.missing) {
        if (!signal?.aborted) await this.supervisor.nextPass();
      } else {
        try {
          const reply = await send(shard);
          if (durable && shard.needsConfirmation) await shard.confirm(key);
          if (durable && this.options.disk?.isInPlace() === false && !(await this.filesAreBack(signal))) break;
          return reply;
        } catch (error) {
          if (isReply(error) && error.message.startsWith('NOSCRIPT ')) {
            shard.forgetScripts();
            // No outage, and the script has not run: even a call that may not wait goes on.
            continue;
          }
          await this.recover(error, shard, failures, script);
        }
      }
      if (signal?.aborted) break;
    }
    throw this.away();
  }

  /** False if the call gives up first. */
  private async filesAreBack(signal?: AbortSignal): Promise<boolean> {
    for (let looks = 0; !this.supervisor.closed && !signal?.aborted; looks++) {
      await sleep(backoffMs(looks));
      if (this.options.disk?.isInPlace()) return true;
    }
    return false;
  }

  /** Returns when the call may be sent again, and throws if the fault is the call's own. */
  private async recover(error: unknown, shard: Shard, failures: number, script?: Script): Promise<void> {
    if (!isReply(error) || SERVER_UNAVAILABLE.test(error.message) || shard.link.cause) {
      shard.link.end(error as Error);
      return;
    }
    if (isSlotMoving(error)) {
      this.supervisor.hurry();
    } else if (WRITE_REFUSED.test(error.message)) {
      if (performance.now() - this.writeRefusedAtMs > QUIET_MS) {
        const fields = { store: this.endpoint.name, cause: error.message };
        this.options.log.warn(fields, 'The store refuses writes. They wait until it takes them');
      }
      this.writeRefusedAtMs = performance.now();
    } else {
      // The client's own error holds the call's arguments, which are users' data and must stay out of logs.
      throw new Error(script ? `${error.message} (in ${script.name})` : error.message);
    }
    await sleep(backoffMs(failures));
  }

  private away(): StoreAwayError {
    return new StoreAwayError(`The store at ${this.endpoint.name} is away.`);
  }
}

/** With a signal that has aborted already, the call is still tried once. */
function inTime<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal || signal.aborted) return work;
  return untilAborted(work, signal, () => new StoreAwayError('The store did not answer in time.'));
}

/**
 * Returns at once, and connects in the background. `opened` resolves when the store has first passed its checks, and
 * waits for as long as it is away. It rejects with a FatalError for a store that must not be used, and with a
 * StoreAwayError on closing; either way the connection is then closed. A malformed URL throws a UsageError.
 */
export function connect(config: StoreConfig, options: ConnectOptions): Connection & { opened: Promise<void> } {
  return new StoreConnection(config, options);
}
