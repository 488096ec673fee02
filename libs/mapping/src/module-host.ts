// The program of a process that runs users' `map` modules. `module-process.ts` is the other side.

import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { errorText, ExactNumber, parseJson, stringifyJson, toValue, type MessageFacts } from '#core';

/** `message` and `header` are sent only when they change. `header` is JSON, or empty if there is none. */
export type Call = [json: string, id: string, index: number, message: MessageFacts | null, header: string | null];
/**
 * The reply has the answers to as many calls as began within `turnMs`. The first task for a module gets `loaded` before
 * that, or an error instead.
 */
export interface Task {
  path: string;
  calls: Call[];
  turnMs: number;
}
/** JSON text, or why there is none. */
export type Answer = string | { error: string };
export type Reply = 'loaded' | Answer[] | { error: string };

type MapItem = (value: unknown, context: object) => unknown;

/** A module in an endless loop would never notice that Millrace has been killed. */
const WATCH_PARENT = `const { workerData: parent } = require('node:worker_threads');
setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGKILL'), 1000);`;

// In a user's code, a long number turns into text and refuses arithmetic.
Object.assign(ExactNumber.prototype, {
  toString(this: ExactNumber) {
    return this.text;
  },
  toJSON(this: ExactNumber) {
    return this.text;
  },
  valueOf(this: ExactNumber) {
    throw new Error(`${this.text} has too many digits to compute with. Use its .text, or BigInt`);
  },
});

const tell = (process.send as NonNullable<typeof process.send>).bind(process);
// Some libraries tell a process manager that they are ready, which would be taken for an answer.
delete process.send;
/** Resolves once it has left, so that a crash in a call is never blamed on the loading. */
const send = (reply: Reply) => new Promise((resolve) => tell(reply, resolve));

const loadedMaps = new Map<string, MapItem>();

async function load(path: string): Promise<MapItem> {
  const loaded = (await import(pathToFileURL(path).href)) as { default?: { default?: unknown } };
  const map = [loaded.default, loaded.default?.default].find((candidate) => typeof candidate === 'function');
  if (!map) throw new Error('its default export is not a function');
  return map as MapItem;
}

async function answer(map: MapItem, [json, id, index]: Call, header: string, message?: MessageFacts): Promise<string> {
  const result = await map(parseJson(json), {
    message,
    item: { id, index },
    get header() {
      return header === '' ? undefined : parseJson(header);
    },
  });
  if (result === undefined || result === null)
    throw new Error('it returned nothing. To leave items out, use drop or when');
  return stringifyJson(toValue(result));
}

async function serve({ path, calls, turnMs }: Task): Promise<void> {
  let map = loadedMaps.get(path);
  if (!map) {
    loadedMaps.set(path, (map = await load(path)));
    await send('loaded');
  }
  let message: MessageFacts | undefined;
  let header = '';
  const endMs = performance.now() + turnMs;
  const answers: Answer[] = [];
  for (const call of calls) {
    if (call[3]) message = Object.freeze({ ...call[3], headers: Object.freeze(call[3].headers) });
    header = call[4] ?? header;
    answers.push(await answer(map, call, header, message).catch((error: unknown) => ({ error: errorText(error) })));
    if (performance.now() > endMs) break;
  }
  await send(answers);
}

process.on('message', (task: Task) => void serve(task).catch((error: unknown) => send({ error: errorText(error) })));
process.on('disconnect', () => process.exit());
// A stray failure may come from any earlier item, so it must not end the one in hand.
process.on('uncaughtException', (error) => process.emitWarning(`A map module: ${errorText(error)}`));
// A terminal sends these to Millrace too, which then still needs this process to finish its work.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
new Worker(WATCH_PARENT, { eval: true, workerData: process.ppid, execArgv: [] }).unref();
