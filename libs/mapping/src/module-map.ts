import { basename } from 'node:path';
import { ItemError, parseJson, stringifyJson, UnavailableError, UsageError } from '#core';
import type { Item, ItemScope, MessageFacts, Value } from '#core';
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

/**
 * One destination's calls of its module. They are served one at a time and in order, so a crash or a hang belongs to the
 * oldest, and the rest go on in another process. It uses one process of the pool at a time.
 */
class ModuleCalls {
  private readonly requests: Request[] = [];
  private isServed = false;
  private callsPerTask = 16;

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
    const [requests, startMs] = [this.requests.splice(0, this.callsPerTask), performance.now()];
    const calls = requests.map(({ json, id, index, message }, at): Call => [
      json,
      id,
      index,
      message === requests[at - 1]?.message ? null : factsOf(message),
    ]);
    let answered = 0;
    const task = { path: this.path, calls, turnMs: TURN_MS };
    const failure = await process.run(task, (answer) => requests[answered++]?.resolve(answer));
    const callMs = (performance.now() - startMs) / Math.max(1, answered);
    this.callsPerTask = Math.min(MOST_CALLS, Math.ceil(TURN_MS / callMs));
    this.requests.unshift(...requests.slice(answered));
    if (!failure || failure.mayBeInnocent) return;
    if (!failure.atLoading) return this.requests.shift()?.resolve({ error: failure.error });
    const error = new UnavailableError(unloadable(this.path, failure));
    for (const request of this.requests.splice(0)) request.reject(error);
  }
}

function unloadable(path: string, { error }: Failure): string {
  return `the map module ${path} cannot be loaded: ${error.slice(0, MAX_CAUSE_CHARACTERS)}`;
}

async function requireLoadable(path: string): Promise<void> {
  const failure = await modulePool.use((process) => process.run({ path, calls: [], turnMs: TURN_MS }, () => undefined));
  if (failure?.mayBeInnocent) return requireLoadable(path);
  if (failure) throw new UsageError(unloadable(path, failure));
}

/** Modules are tried one after the other, so that starting needs only one process. */
let loading: Promise<unknown> = Promise.resolve();

/** Calls are fastest when many are made before any is awaited. */
export async function loadModuleMap(path: string): Promise<(item: Item, scope: ItemScope) => Promise<Value>> {
  const loaded = loading.then(() => requireLoadable(path));
  loading = loaded.catch(() => undefined);
  await loaded;

  const calls = new ModuleCalls(path);
  return async ({ json, value }, { id, index, message }) => {
    const answer = await new Promise<Answer>((resolve, reject) =>
      calls.add({ json: json ?? stringifyJson(value), id, index, message, resolve, reject }),
    );
    if (typeof answer === 'string') return parseJson(answer);
    throw new ItemError(`${basename(path)}: ${answer.error.slice(0, MAX_CAUSE_CHARACTERS)}`);
  };
}
