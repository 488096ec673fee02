import type { Route } from '#config';
import { andThen, asList, mapInTurn, type Eventually, type Item, type ItemScope, type Value } from '#core';
import { compileExpression } from '#expressions';
import { metaOfParts } from '#formats';
import { createFaultyIndex } from './faulty-index';
import type { Fault, Mapper } from './mapper';
import { compileGroups } from './records/groups';
import { rereader } from './records/unreadable-row';
import { runSteps, type Draft, type Step } from './steps';
import { compileTypes } from './types/convert';

interface Expansion extends Draft {
  readonly bindings: { scope: ItemScope; root: Value };
  parts: Value[];
}

/** Applies `read.types`, `group`, then `split`. The record itself is left as it was, for its dead letter. */
export function createExpand(route: Route): Mapper['expand'] {
  const { read, group, split } = route;
  const steps: Step<Expansion, Value>[] = [];
  if (group !== undefined) {
    const reread = rereader(read);
    steps.push({
      stage: 'read',
      setting: 'group',
      find: ({ item }) => reread(asList(item.value)),
      take: (state, rows) => void (state.bindings.root = rows),
    });
  }
  if (read.types) {
    const convert = compileTypes(read.types, { format: read.format });
    steps.push({
      stage: 'types',
      setting: 'read.types',
      find: ({ item, bindings }) => convert(bindings.root, bindings.scope, item.decimalComma),
      take(state, value) {
        state.bindings.root = value;
        state.parts = [value];
      },
    });
  }
  if (group !== undefined) {
    const groupsOf = compileGroups(group);
    steps.push({
      stage: 'split',
      setting: 'group',
      find: ({ item, bindings }) => groupsOf(bindings.root as Value[], item.header),
      take: (state, groups) => void (state.parts = groups as Value[]),
    });
  }
  if (split !== undefined) {
    const { value } = compileExpression(split);
    const splitEach = ({ parts, bindings: { scope } }: Expansion) =>
      andThen(
        mapInTurn(parts, (root) => value(root, { scope, root })),
        (found) => found.flatMap(asList),
      );
    steps.push({
      stage: 'split',
      setting: 'split',
      find: group === undefined ? ({ bindings }) => value(bindings.root, bindings) : splitEach,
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
