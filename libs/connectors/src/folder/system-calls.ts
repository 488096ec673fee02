import fs from 'node:fs';
import { Worker } from 'node:worker_threads';
import { pauseIfDue } from '#core';
import { codedError } from '../files/file-system';

// A call through Node's thread pool costs several times the call itself, and four that hang on a dead mount stop all
// file work and name look-ups in the process. So short calls to a local disk are synchronous, and any other mount has
// threads of its own.

export type CallName =
  | 'close'
  | 'fstat'
  | 'fsync'
  | 'link'
  | 'lstat'
  | 'mkdir'
  | 'open'
  | 'read'
  | 'readdir'
  | 'rename'
  | 'rmdir'
  | 'unlink'
  | 'write';

/** Runs functions of `node:fs`, with the arguments and results of their synchronous forms. */
export interface SystemCalls {
  /** A call that takes microseconds on a healthy disk. */
  quick<T>(name: CallName, ...args: unknown[]): Promise<T>;
  slow<T>(name: CallName, ...args: unknown[]): Promise<T>;
}

const GRACE_MS = 4;
const functions = fs as unknown as Record<`${CallName}${'' | 'Sync'}`, (...args: unknown[]) => unknown>;

export const directCalls: SystemCalls = {
  async quick<T>(name: CallName, ...args: unknown[]) {
    const pause = pauseIfDue(GRACE_MS);
    if (pause) await pause;
    return functions[`${name}Sync`](...args) as T;
  },
  slow: <T>(name: CallName, ...args: unknown[]) =>
    new Promise<T>((resolve, reject) => {
      functions[name](...args, (error: Error | null, result: T) => (error ? reject(error) : resolve(result)));
    }),
};

const THREAD_SOURCE = `
const fs = require('node:fs');
const { parentPort } = require('node:worker_threads');
parentPort.on('message', ({ name, args }) => {
  try {
    const result = fs[name + 'Sync'](...args);
    parentPort.postMessage({ result, filled: name === 'read' ? args[1] : undefined });
  } catch ({ code, message }) {
    parentPort.postMessage({ error: { code, message } });
  }
});`;
const MAX_THREADS = 3;
/** A sync may have gigabytes to send. */
const SYNC_PATIENCE = 10;

interface Call {
  name: CallName;
  args: unknown[];
  resolve(result: unknown): void;
  reject(error: Error): void;
}

interface Answer {
  result?: unknown;
  filled?: Uint8Array;
  error?: { code: string; message: string };
}

/** The threads of one mount. While it hangs, calls fail after `timeoutMs`, and those not yet begun never run. */
export class ThreadedCalls implements SystemCalls {
  private readonly idle: Worker[] = [];
  private readonly running = new Map<Worker, Call>();
  private readonly waiting: Call[] = [];
  private watchdog?: NodeJS.Timeout;

  constructor(
    private readonly mount: string,
    private readonly timeoutMs = 60_000,
  ) {}

  quick<T>(name: CallName, ...args: unknown[]): Promise<T> {
    return new Promise<unknown>((resolve, reject) => {
      this.waiting.push({ name, args, resolve, reject });
      this.dispatch();
    }) as Promise<T>;
  }

  slow<T>(name: CallName, ...args: unknown[]): Promise<T> {
    return this.quick(name, ...args);
  }

  private dispatch(): void {
    while (this.waiting.length > 0 && this.running.size < MAX_THREADS) {
      const thread = this.idle.pop() ?? this.startThread();
      const call = this.waiting.shift() as Call;
      this.running.set(thread, call);
      // A view would be copied with all the memory that it is part of.
      const args = call.args.map((arg) => (Buffer.isBuffer(arg) ? new Uint8Array(arg) : arg));
      thread.postMessage({ name: call.name, args });
    }
    if (this.running.size === 0 || this.watchdog) return;
    const onlySyncs = [...this.running.values()].every(({ name }) => name === 'fsync');
    const waitMs = this.timeoutMs * (onlySyncs ? SYNC_PATIENCE : 1);
    this.watchdog = setTimeout(() => this.giveUp(waitMs), waitMs);
  }

  private startThread(): Worker {
    const thread = new Worker(THREAD_SOURCE, { eval: true, execArgv: [], trackUnmanagedFds: false });
    const end = (settle: (call: Call) => void) => {
      settle(this.running.get(thread) as Call);
      this.running.delete(thread);
      clearTimeout(this.watchdog);
      this.watchdog = undefined;
      this.dispatch();
    };
    thread.on('error', (error) => end((call) => call.reject(error)));
    thread.on('message', ({ result, filled, error }: Answer) =>
      end((call) => {
        this.idle.push(thread);
        if (filled) (call.args[1] as Buffer).set(filled);
        if (error) call.reject(codedError(error.code, error.message));
        else call.resolve(result);
      }),
    );
    thread.unref();
    return thread;
  }

  private giveUp(waitedMs: number): void {
    this.watchdog = undefined;
    const error = codedError('ETIMEDOUT', `The mount ${this.mount} has not answered for ${waitedMs / 1000} s.`);
    for (const call of [...this.running.values(), ...this.waiting.splice(0)]) call.reject(error);
  }
}

const threadsByMount = new Map<string, ThreadedCalls>();

export function callsFor(remoteMount: string | undefined): SystemCalls {
  if (remoteMount === undefined) return directCalls;
  const calls = threadsByMount.get(remoteMount) ?? new ThreadedCalls(remoteMount);
  threadsByMount.set(remoteMount, calls);
  return calls;
}
