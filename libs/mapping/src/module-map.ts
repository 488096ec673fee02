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

/** A thread that answers one call at a time. It keeps the process alive only while an answer is due. */
class Thread {
  ended = false;
  /** The message that the thread knows. */
  message?: MessageFacts;
  private readonly worker: Worker;
  private settle?: (answer: Answer) => void;

  constructor(path: string) {
    this.worker = new Worker(threadFile(), {
      workerData: path,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB },
    })
      .on('message', (answer: Answer) => this.settle?.(answer))
      .on('error', (error) => this.end(errorText(error)))
      .on('exit', () => this.end('it called process.exit, or waits for something that cannot happen'));
    this.worker.unref();
  }

  next(limitMs: number, call?: Call): Promise<string> {
    if (call) this.worker.postMessage(call);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.end(`it did not finish within ${limitMs / 1000} seconds`), limitMs);
      this.settle = (answer) => {
        clearTimeout(timer);
        if (typeof answer === 'string') resolve(answer);
        else reject(new Error(answer.error.slice(0, MAX_CAUSE_CHARACTERS)));
      };
    });
  }

  end(error: string): void {
    this.ended = true;
    this.settle?.({ error });
    void this.worker.terminate();
  }
}

async function start(path: string): Promise<Thread> {
  const thread = new Thread(path);
  try {
    await thread.next(MAX_LOAD_MS);
    return thread;
  } catch (error) {
    thread.end(errorText(error));
    throw error;
  }
}

/**
 * Runs a user's module in a thread of its own, one item at a time. Only there can an endless loop be stopped, and a
 * crash be laid at the door of one item.
 */
export async function loadModuleMap(path: string): Promise<(item: Item, scope: ItemScope) => Promise<Value>> {
  let thread = await start(path).catch((error: unknown) => {
    throw new UsageError(`the map module ${path} cannot be loaded: ${errorText(error)}`);
  });
  let turn: Promise<unknown> = Promise.resolve();

  async function call(json: string, id: string, index: number, message: MessageFacts): Promise<Value> {
    try {
      if (thread.ended) thread = await start(path);
      const changed = thread.message === message ? undefined : factsOf(message);
      thread.message = message;
      return parseJson(await thread.next(MAX_CALL_MS, [json, id, index, changed]));
    } catch (error) {
      throw new ItemError(`${basename(path)}: ${errorText(error)}`);
    }
  }

  return (item, { id, index, message }) => {
    const next = () => call(item.json ?? stringifyJson(item.value), id, index, message);
    return (turn = turn.then(next, next));
  };
}

function factsOf({ id, source, name, path, receivedAt, headers }: MessageFacts): MessageFacts {
  return { id, source, name, path, receivedAt, headers };
}
