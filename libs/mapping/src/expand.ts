import type { Route } from '#config';
import type { Eventually, Item, ItemScope, Value } from '#core';
import { compileExpression } from '#expressions';
import { metaOfParts } from '#formats';
import { createFaultyIndex } from './faulty-index';
import type { Fault, Mapper } from './mapper';
import { runSteps, type Draft, type Step } from './steps';
import { compileTypes } from './types/convert';

interface Expansion extends Draft {
  readonly bindings: { scope: ItemScope; root: Value };
  parts: Value[];
}

/** Applies `read.types`, then `split`. The record itself is left as it was, for its dead letter. */
export function createExpand(route: Route): Mapper['expand'] {
  const { read, split } = route;
  const steps: Step<Expansion, Value>[] = [];
  if (read.types) {
    const convert = compileTypes(read.types);
    steps.push({
      stage: 'types',
      setting: 'read.types',
      find: ({ item }) => convert(item.value),
      take(state, value) {
        state.bindings.root = value;
        state.parts = [value];
      },
    });
  }
  if (split !== undefined) {
    const { value } = compileExpression(split);
    steps.push({
      stage: 'split',
      setting: 'split',
      find: ({ bindings }) => value(bindings.root, bindings),
      take(state, found) {
        state.parts = Array.isArray(found) ? found : [found];
      },
    });
  }
  if (steps.length === 0) return undefined;
  const indexOf = route.index && createFaultyIndex(route);

  function finish({ item, parts, bindings }: Expansion, outcome: boolean | Fault): Eventually<Item[] | Fault> {
    if (typeof outcome === 'object')
      return indexOf ? indexOf(item, bindings.scope).then((index) => ({ ...outcome, index })) : outcome;
    const { meta, header, line, bytes } = item;
    if (split === undefined) return parts.map((value) => ({ value, meta, header, line, bytes }));
    // `meta` and `bytes` describe the whole record, and would mislead a writer about a part of it.
    if (read.format !== 'xml') return parts.map((value) => ({ value, header, line }));
    const metas = metaOfParts({ value: bindings.root, meta }, parts);
    return parts.map((value) => ({ value, meta: metas.get(value), header, line }));
  }

  return (item, scope) => {
    const state: Expansion = { item, bindings: { scope, root: item.value }, parts: [] };
    const outcome = runSteps(steps, state);
    return outcome instanceof Promise ? outcome.then((settled) => finish(state, settled)) : finish(state, outcome);
  };
}
