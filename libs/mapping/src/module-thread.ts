import { pathToFileURL } from 'node:url';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { errorText, ExactNumber, parseJson, stringifyJson, type MessageFacts } from '#core';
import { toValue } from '#expressions';

/** `message` is sent only when it changes. */
export type Call = [json: string, id: string, index: number, message: MessageFacts | undefined];
/** JSON text, which is empty once the module has loaded. */
export type Answer = string | { error: string };

type MapItem = (value: unknown, context: object) => unknown;

const port = parentPort as MessagePort;
const path = workerData as string;

// This thread has its own copy of the class. In a user's code, a long number turns into text and refuses arithmetic.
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

// A stray failure may come from any earlier item, so it must not end the one in hand.
process.on('uncaughtException', (error) => process.emitWarning(`${path}: ${errorText(error)}`));

async function load(): Promise<MapItem> {
  const loaded = (await import(pathToFileURL(path).href)) as { default?: { default?: unknown } };
  const map = [loaded.default, loaded.default?.default].find((candidate) => typeof candidate === 'function');
  if (!map) throw new Error('its default export is not a function');
  return map as MapItem;
}

function serve(map: MapItem): void {
  let message: MessageFacts | undefined;
  async function answer([json, id, index, changed]: Call): Promise<string> {
    if (changed) message = Object.freeze({ ...changed, headers: Object.freeze(changed.headers) });
    const result = await map(parseJson(json), { message, item: { id, index } });
    if (result === undefined || result === null)
      throw new Error('it returned nothing. To leave items out, use drop or when');
    return stringifyJson(toValue(result));
  }
  let turn = Promise.resolve();
  port.on('message', (call: Call) => {
    turn = turn.then(() => answer(call)).then(send, fail);
  });
  send('');
}

const send = (answer: Answer) => port.postMessage(answer);
const fail = (error: unknown) => send({ error: errorText(error) });

load().then(serve, fail);
