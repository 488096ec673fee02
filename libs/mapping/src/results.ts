import type { Destination, Route } from '#config';
import { targetTraits } from '#connectors';
import {
  andThen,
  errorText,
  mapInTurn,
  parseJson,
  stringifyJson,
  textOfScalar,
  type Eventually,
  type Value,
} from '#core';
import { compileExpression } from '#expressions';
import { nameTables } from '#formats';
import { compileFieldMap } from './field-map';

/** `reply` is the caller's JSON text. `replyError` says why an item that was delivered has none. */
export type ItemResult = { ok: true; reply?: string; replyError?: string } | { ok: false; error: string };

/** A `problem` never quotes the response, which may hold other callers' answers. */
export type Results = { problem: string } | { results: ItemResult[] };

/** Reads the response to a request of `count` items that succeeded. It never throws. */
export type ResultsReader = (response: Buffer, count: number) => Eventually<Results>;

const MAX_ERROR_CHARACTERS = 1000;
const utf8 = new TextDecoder('utf-8', { fatal: true });

function attempt<T>(run: () => Eventually<T>, recover: (error: unknown) => T): Eventually<T> {
  try {
    const result = run();
    return result instanceof Promise ? result.catch(recover) : result;
  } catch (error) {
    return recover(error);
  }
}

export function createResultsReader(route: Route, destination: Destination): ResultsReader {
  nameTables(route);
  const settings = targetTraits(destination.target).results;
  const reply = route.reply?.destination === destination.name ? route.reply : undefined;
  const map = reply?.map && compileFieldMap(reply.map);

  function delivered(answer: Value, json?: string): Eventually<ItemResult> {
    if (!reply) return { ok: true };
    if (!map) return { ok: true, reply: json ?? stringifyJson(answer) };
    return attempt<ItemResult>(
      () => andThen(map(answer, { root: answer }), (fields) => ({ ok: true, reply: stringifyJson(fields) })),
      (error) => ({ ok: true, replyError: `reply.map: ${errorText(error)}` }),
    );
  }

  if (settings) return elementReader(settings, delivered);
  if (!reply) return (_, count) => ({ results: Array.from({ length: count }, () => ({ ok: true })) });
  return (response, count) => {
    if (count !== 1) return { problem: `one response cannot answer ${count} items without http.results.each` };
    const result = attempt<ItemResult>(
      () => delivered(...wholeAnswer(utf8.decode(response))),
      () => ({ ok: true, replyError: 'the response is not UTF-8 text' }),
    );
    return andThen(result, (only) => ({ results: [only] }));
  };
}

function wholeAnswer(text: string): [answer: Value, json?: string] {
  if (text === '') return [null];
  try {
    return [parseJson(text), text.trim()];
  } catch {
    return [text];
  }
}

function elementReader(
  settings: { each: string; ok?: string | undefined; error?: string | undefined },
  delivered: (element: Value) => Eventually<ItemResult>,
): ResultsReader {
  const each = compileExpression(settings.each);
  const ok = compileExpression(settings.ok ?? 'true');
  const cause = compileExpression(settings.error ?? 'null');

  function refused(element: Value): Eventually<ItemResult> {
    const found = attempt(
      () => cause.find(element, { root: element }),
      () => null,
    );
    return andThen(found, (value = null) => {
      const text = (textOfScalar(value) ?? stringifyJson(value)).slice(0, MAX_ERROR_CHARACTERS).toWellFormed();
      return { ok: false, error: text || `the receiver's result does not meet ${ok.source}` };
    });
  }

  function judge(elements: Value[], count: number): Eventually<Results> {
    if (elements.length !== count) {
      return {
        problem: `http.results.each (${each.source}) finds ${elements.length} elements in the response to ${count} items`,
      };
    }
    const results = mapInTurn(elements, (element) =>
      andThen(ok.test(element, { root: element }), (accepted) => (accepted ? delivered(element) : refused(element))),
    );
    return andThen(results, (all) => ({ results: all }));
  }

  return (response, count) => {
    let body: Value;
    try {
      body = parseJson(utf8.decode(response));
    } catch {
      return { problem: 'the response is not JSON in UTF-8, so http.results cannot read it' };
    }
    return attempt(
      () => andThen(each.list(body, { root: body }), (elements) => judge(elements, count)),
      () => ({
        problem: 'http.results.each or http.results.ok fails on the response, which has another shape than they expect',
      }),
    );
  };
}
