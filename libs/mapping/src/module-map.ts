import { basename } from 'node:path';
import {
  ItemError,
  Mutex,
  parseJson,
  stringifyJson,
  UnavailableError,
  UsageError,
  type Item,
  type ItemScope,
  type MessageFacts,
  type Value,
} from '#core';
import type { Answer, Call } from './module-host';
import { modulePool } from './module-pool';
import type { Failure, ModuleProcess } from './module-process';

const MAX_CAUSE_CHARACTERS = 1000;
/** A task starts no call after this long, so that a slow module lets others have their turn. */
const TURN_MS = 200;
const MOST_CALLS = 1024;

interface Request extends ItemScope {
  json: string;
  resolve(answer: Answer): void;
  reject(error: Error): void;
}

function factsOf({ id, source, name, path, receivedAt, headers }: MessageFacts): MessageFacts {
  return { id, source, name, path, receivedAt, headers };
}

/** One destination's calls of its module. They are served in order, by one process of the pool at a time. */
class ModuleCalls {
  private readonly requests: Request[] = [];
  private isServed = false;
  private callsPerTask = 16;
  /** One of the next so many has crashed or hung its process. They go one to a task, which shows the culprit. */
  private suspects = 0;

  constructor(private readonly path: string) {}

  add(request: Request): void {
    this.requests.push(request);
    if (!this.isServed) void this.serve();
  }

  private async serve(): Promise<void> {
    this.isServed = true;
    while (this.requests.length > 0) await modulePool.use((process) => this.runTask(process));
    this.isServed = false;
  }

  private async runTask(process: ModuleProcess): Promise<void> {
    const [requests, startMs] = [this.requests.slice(0, this.suspects > 0 ? 1 : this.callsPerTask), performance.now()];
    const calls = requests.map(({ json, id, index, message, header }, at): Call => [
      json,
      id,
      index,
      message === requests[at - 1]?.message ? null : factsOf(message),
      header === undefined ? '' : header === requests[at - 1]?.header ? null : stringifyJson(header),
    ]);
    const result = await process.run({ path: this.path, calls, turnMs: TURN_MS });
    if (Array.isArray(result)) {
      this.callsPerTask = Math.min(MOST_CALLS, Math.ceil((TURN_MS * result.length) / (performance.now() - startMs)));
      this.settle(result);
    } else if (!result.atLoading && calls.length > 1) {
      this.suspects = calls.length;
    } else if (result.atLoading && !result.mayBeInnocent) {
      const error = new UnavailableError(unloadable(this.path, result));
      for (const request of this.requests.splice(0)) request.reject(error);
    } else if (!result.mayBeInnocent) {
      this.settle([{ error: result.error }]);
    }
  }

  private settle(answers: Answer[]): void {
    this.suspects = Math.max(0, this.suspects - answers.length);
    this.requests.splice(0, answers.length).forEach((request, at) => request.resolve(answers[at] as Answer));
  }
}

function unloadable(path: string, { error }: Failure): string {
  return `the map module ${path} cannot be loaded: ${error.slice(0, MAX_CAUSE_CHARACTERS)}`;
}

async function requireLoadable(path: string): Promise<void> {
  const result = await modulePool.use((process) => process.run({ path, calls: [], turnMs: TURN_MS }));
  if (Array.isArray(result)) return;
  if (result.mayBeInnocent) return requireLoadable(path);
  throw new UsageError(unloadable(path, result));
}

/** Modules are tried one after the other, so that starting needs only one process. */
const loading = new Mutex();

/** Calls are fastest when many are made before any is awaited. */
export async function loadModuleMap(path: string): Promise<(item: Item, scope: ItemScope) => Promise<Value>> {
  await loading.run(() => requireLoadable(path));
  const calls = new ModuleCalls(path);
  return async ({ json, value }, { id, index, message, header }) => {
    const answer = await new Promise<Answer>((resolve, reject) =>
      calls.add({ json: json ?? stringifyJson(value), id, index, message, header, resolve, reject }),
    );
    if (typeof answer === 'string') return parseJson(answer);
    throw new ItemError(`${basename(path)}: ${answer.error.slice(0, MAX_CAUSE_CHARACTERS)}`);
  };
}
