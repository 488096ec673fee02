import { basename, dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { errorText, ItemError, parseJson, stringifyJson, UsageError } from '#core';
import type { Item, ItemScope, MessageFacts, Value } from '#core';
import type { Answer, Call } from './module-thread';

const MAX_CALL_MS = 5000;
const MAX_LOAD_MS = 30_000;
const MAX_HEAP_MIB = 1024;
const MAX_CAUSE_CHARACTERS = 1000;

/** A thread runs compiled code, wherever this file runs from. */
const threadFile = () => join(dirname(require.resolve('#package')), 'dist/libs/mapping/src/module-thread.js');

interface Request {
  /** Absent where the answer is that the module has loaded. */
  item?: ItemScope & { json: string };
  settle(answer: Answer): void;
}

/**
 * Runs a user's module in a thread of its own, the only place where an endless loop can be stopped. Requests are sent
 * ahead but served one at a time, so a crash or a hang belongs to the oldest, and the rest go to a new thread. It
 * keeps the process alive only while an answer is due.
 */
class ModuleRunner {
  private worker?: Worker;
  /** The message that the thread knows. */
  private message?: MessageFacts;
  private requests: Request[] = [];
  private oldest = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly path: string) {}

  /** Starts a thread. If the module does not load, every request that waits gets that error. */
  start(settle: Request['settle']): void {
    const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MIB };
    const worker = new Worker(threadFile(), { workerData: this.path, resourceLimits });
    const current = (act: () => void) => worker === this.worker && act();
    worker
      .on('message', (answer: Answer) => current(() => this.receive(answer)))
      .on('error', (error) => current(() => this.abandon(errorText(error))))
      .on('exit', () => current(() => this.abandon('it called process.exit, or waits for what cannot happen')))
      .unref();
    this.worker = worker;
    this.message = undefined;
    this.send({ settle });
  }

  send(request: Request): void {
    if (!this.worker) this.start(() => undefined);
    if (this.requests.push(request) === 1) this.watchOldest();
    if (!request.item) return;
    const { json, id, index, message } = request.item;
    this.worker?.postMessage([json, id, index, message === this.message ? undefined : factsOf(message)] satisfies Call);
    this.message = message;
  }

  private receive(answer: Answer): void {
    const request = this.requests[this.oldest];
    if (!request) return;
    if (!request.item && typeof answer !== 'string') return this.abandon(answer.error);
    request.settle(answer);
    if (2 * ++this.oldest >= this.requests.length) {
      this.requests = this.requests.slice(this.oldest);
      this.oldest = 0;
    }
    this.watchOldest();
  }

  private watchOldest(): void {
    clearTimeout(this.timer);
    const request = this.requests[this.oldest];
    if (!request) return;
    const limitMs = request.item ? MAX_CALL_MS : MAX_LOAD_MS;
    const expire = () => {
      if (request === this.requests[this.oldest]) this.abandon(`it did not finish within ${limitMs / 1000} seconds`);
    };
    // If this thread was the busy one, the answer is already waiting to be read.
    this.timer = setTimeout(() => setImmediate(expire), limitMs);
  }

  private abandon(error: string): void {
    const [culprit, ...others] = this.requests.slice(this.oldest);
    void this.worker?.terminate();
    clearTimeout(this.timer);
    this.worker = undefined;
    this.requests = [];
    this.oldest = 0;
    culprit?.settle({ error });
    for (const request of others) {
      if (culprit?.item) this.send(request);
      else request.settle({ error });
    }
  }
}

/** Calls are fastest when many are made before any is awaited. */
export async function loadModuleMap(path: string): Promise<(item: Item, scope: ItemScope) => Promise<Value>> {
  const runner = new ModuleRunner(path);
  const loaded = await new Promise<Answer>((settle) => runner.start(settle));
  if (typeof loaded !== 'string') throw new UsageError(`the map module ${path} cannot be loaded: ${loaded.error}`);

  return async ({ json, value }, { id, index, message }) => {
    const item = { json: json ?? stringifyJson(value), id, index, message };
    const answer = await new Promise<Answer>((settle) => runner.send({ item, settle }));
    if (typeof answer === 'string') return parseJson(answer);
    throw new ItemError(`${basename(path)}: ${answer.error.slice(0, MAX_CAUSE_CHARACTERS)}`);
  };
}

function factsOf({ id, source, name, path, receivedAt, headers }: MessageFacts): MessageFacts {
  return { id, source, name, path, receivedAt, headers };
}
