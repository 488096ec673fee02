import type { Cluster, Redis } from 'ioredis';
import { StoreAwayError } from '#core';

export interface Script {
  readonly name: string;
  readonly source: string;
  readonly sha: string;
}

export type Argument = string | number | Buffer;

export interface CallOptions {
  /** Resolve only once the call's writes are on disk, and on the replicas where there are any. */
  durable?: boolean;
  /** Give strings in the reply as Buffers. */
  binary?: boolean;
  /** Stops waiting for a store that is away. The call may have run, but is not sent again. */
  signal?: AbortSignal;
}

/**
 * One server, a Sentinel group or a Cluster. A call waits out restarts, failovers, lost replies and flushed scripts by
 * being sent again, so it may run more than once. An error in the command or script itself rejects.
 */
export interface Connection {
  /** Runs a script on the shard of `key`, which it gets as `KEYS[1]`. */
  run(script: Script, key: string, args: Argument[], options?: CallOptions): Promise<unknown>;
  /** Runs a command whose first argument is `key`. Calls made in one turn of the event loop share a write. */
  command(name: string, key: string, args?: Argument[], options?: CallOptions): Promise<unknown>;
  /** Tells every subscriber, on any shard, as far as the store is there. Never fails. */
  publish(channel: string, text: string): void;
  /** Resolves once it listens, and listens again after a reconnection. What is published meanwhile is missed. */
  subscribe(channel: string, listener: (text: string) => void, until?: AbortSignal): Promise<void>;
  /** False while the store is known to be away or fails its checks. Costs nothing. */
  readonly ready: boolean;
  /** `store.memory`, or its default for this server. Applies to each shard. */
  readonly memoryLimitBytes: number;
  /** Neither the configuration nor the server gives one. */
  readonly assumesMemoryLimit: boolean;
  /** It is reached through a Unix socket, as the embedded store is. */
  readonly isLocal: boolean;
  /** That is known to be why it is away. */
  readonly diskIsFull: boolean;
  /** About how much the shard of `key` uses. Costs nothing. */
  usedBytes(key: string): number;
  /** Asks that shard. */
  measureMemory(key: string, signal?: AbortSignal): Promise<number>;
  /** A client for BullMQ's queues and workers to share. Its commands wait while the store is away. */
  readonly queueClient: Redis | Cluster;
  /** Rejects the calls that still wait. Does not hang on a store that is away. */
  close(): Promise<void>;
}

/** For a call that is not made, because the store is known to be away. */
export function awayError({ diskIsFull }: Connection): StoreAwayError {
  return new StoreAwayError('The store is away.', diskIsFull);
}
