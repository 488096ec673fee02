import fs from 'node:fs';
import { Worker } from 'node:worker_threads';
import { pauseIfDue } from '#core';
import { codedError } from '../files/file-system';

// A call through Node's thread pool costs several times the call itself, and four that hang on a dead mount stop all
// file work and name look-ups in the process. So short calls to a local disk are synchronous, and any other mount has
// threads of its own. Many moves at once on a local disk share one trip to a thread.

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
  | 'realpath'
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
const FEWEST_FOR_A_THREAD = 32;
const functions = fs as unknown as Record<`${CallName}${'' | 'Sync'}`, (...args: unknown[]) => unknown>;

async function callHere<T>(name: CallName, args: unknown[]): Promise<T> {
  const pause = pauseIfDue(GRACE_MS);
  if (pause) await pause;
  return functions[`${name}Sync`](...args) as T;
}

let moves: Call[] = [];
let mover: ThreadedCalls | undefined;

/** Adding or removing a name costs the kernel several times what a read does, so many at once go to another core. */
function runMoves(): void {
  const calls = moves;
  moves = [];
  if (calls.length < FEWEST_FOR_A_THREAD) {
    for (const call of calls) call.resolve(callHere(call.name, call.args));
  } else (mover ??= new ThreadedCalls('of the local disk', TIMEOUT_MS, 1)).together(calls);
}

export const directCalls: SystemCalls = {
  quick<T>(name: CallName, ...args: unknown[]) {
    if (name !== 'rename' && name !== 'link' && name !== 'unlink') return callHere<T>(name, args);
    return new Promise<unknown>((resolve, reject) => {
      if (moves.push({ name, args, resolve, reject }) === 1) process.nextTick(runMoves);
    }) as Promise<T>;
  },
  slow: <T>(name: CallName, ...args: unknown[]) =>
    new Promise<T>((resolve, reject) => {
      functions[name](...args, (error: Error | null, result: T) => (error ? reject(error) : resolve(result)));
    }),
};

const THREAD_SOURCE = `
const fs = require('node:fs');
const { parentPort } = require('node:worker_threads');
parentPort.on('message', (calls) => parentPort.postMessage(calls.map(([name, ...args]) => {
  try {
    const result = fs[name + 'Sync'](...args);
    return result === undefined ? null : { result, filled: name === 'read' ? args[1] : undefined };
  } catch ({ code, message }) {
    return { error: { code, message } };
  }
})));`;
const MAX_THREADS = 3;
const TIMEOUT_MS = 60_000;
/** A sync may have gigabytes to send. */
const SYNC_PATIENCE = 10;

interface Call {
  name: CallName;
  args: unknown[];
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** What a thread is doing. */
interface Run {
  calls: Call[];
  watchdog: NodeJS.Timeout;
  hangs?: true;
}

interface Answer {
  result?: unknown;
  filled?: Uint8Array;
  error?: { code: string; message: string };
}

/** The threads of one mount. While it hangs, calls fail after `timeoutMs`, and those not yet begun never run. */
export class ThreadedCalls implements SystemCalls {
  private readonly idle: Worker[] = [];
  private readonly running = new Map<Worker, Run>();
  private readonly waiting: Call[][] = [];

  constructor(
    private readonly mount: string,
    private readonly timeoutMs = TIMEOUT_MS,
    private readonly maxThreads = MAX_THREADS,
  ) {}

  quick<T>(name: CallName, ...args: unknown[]): Promise<T> {
    return new Promise<unknown>((resolve, reject) => {
      this.together([{ name, args, resolve, reject }]);
    }) as Promise<T>;
  }

  /** One thread runs them in order, for the price of one message each way. */
  together(calls: Call[]): void {
    this.waiting.push(calls);
    this.dispatch();
    if (this.waiting.length > 0) for (const { watchdog } of this.running.values()) watchdog.ref();
  }

  slow<T>(name: CallName, ...args: unknown[]): Promise<T> {
    return this.quick(name, ...args);
  }

  private dispatch(): void {
    while (this.waiting.length > 0 && this.running.size < this.maxThreads) {
      const calls = this.waiting.shift() as Call[];
      let thread: Worker;
      try {
        thread = this.idle.pop() ?? this.startThread();
      } catch (error) {
        for (const call of calls) call.reject(error as Error);
        continue;
      }
      this.watch(thread, calls);
      // A view would be copied with all the memory that it is part of.
      const own = (arg: unknown) => (Buffer.isBuffer(arg) ? new Uint8Array(arg) : arg);
      thread.postMessage(calls.map(({ name, args }) => [name, ...args.map(own)]));
    }
  }

  private startThread(): Worker {
    const thread = new Worker(THREAD_SOURCE, { eval: true, execArgv: [], trackUnmanagedFds: false });
    const end = (settle: (call: Call, index: number) => void) => {
      const run = this.running.get(thread);
      run?.calls.forEach(settle);
      clearTimeout(run?.watchdog);
      this.running.delete(thread);
      this.dispatch();
    };
    thread.on('error', (error) => end((call) => call.reject(error)));
    thread.on('message', (answers: (Answer | null)[]) => {
      this.idle.push(thread);
      end((call, index) => {
        const { result, filled, error } = answers[index] ?? {};
        if (filled) (call.args[1] as Buffer).set(filled);
        if (error) call.reject(codedError(error.code, error.message));
        else call.resolve(result);
      });
    });
    thread.unref();
    return thread;
  }

  private watch(thread: Worker, calls: Call[]): void {
    const waitMs = this.timeoutMs * (calls[0]?.name === 'fsync' ? SYNC_PATIENCE : 1);
    const run: Run = { calls, watchdog: setTimeout(() => this.giveUp(run, waitMs), waitMs) };
    this.running.set(thread, run);
  }

  /** Calls that wait for a thread fail too if every thread hangs, now and again each time that as long has passed. */
  private giveUp(run: Run, waitedMs: number): void {
    run.hangs = true;
    run.watchdog.refresh();
    const error = codedError('ETIMEDOUT', `The mount ${this.mount} has not answered for ${waitedMs / 1000} s.`);
    const allHang = [...this.running.values()].every(({ hangs }) => hangs);
    for (const call of [run.calls, ...(allHang ? this.waiting.splice(0) : [])].flat()) call.reject(error);
    if (this.waiting.length === 0) run.watchdog.unref();
  }
}

const threadsByMount = new Map<string, ThreadedCalls>();

export function callsFor(remoteMount: string | undefined): SystemCalls {
  if (remoteMount === undefined) return directCalls;
  const calls = threadsByMount.get(remoteMount) ?? new ThreadedCalls(remoteMount);
  threadsByMount.set(remoteMount, calls);
  return calls;
}
