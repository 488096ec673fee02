import type { Route } from '#config';
import { asList, type Item, type ItemScope, type Value } from '#core';
import { compileExpression } from '#expressions';
import type { Prepared } from './mapper';
import { compileGroups } from './records/groups';
import { isUnreadableRow } from './records/unreadable-row';
import { indexSteps, type Preparation } from './route-steps';
import { runSteps } from './steps';
import { compileTypes } from './types/convert';

/**
 * Finds the `index` values of a record that `read.types`, `group` or `split` has failed on. The fields that can be converted are, so
 * that it is found by the same values as a sound one.
 */
export function createFaultyIndex(route: Route): (record: Item, scope: ItemScope) => Promise<Prepared['index']> {
  const steps = indexSteps(route);
  const convert = compileTypes(route.read.types ?? {}, { lenient: true, format: route.read.format });
  const split = route.split === undefined ? undefined : compileExpression(route.split).value;
  const groupsOf = route.group === undefined ? undefined : compileGroups(route.group);

  async function partsOf(record: Value, scope: ItemScope): Promise<Value[]> {
    try {
      const roots = (await groupsOf?.(
        asList(record).filter((row) => !isUnreadableRow(row)),
        scope.header,
      )) ?? [record];
      return split
        ? (await Promise.all(roots.map(async (root) => split(root, { scope, root })))).flatMap(asList)
        : roots;
    } catch {
      return [record];
    }
  }

  return async (record, scope) => {
    const prepared: Prepared = { dropped: false, outputs: [] };
    for (const value of await partsOf(convert(record.value), scope))
      await runSteps<Preparation>(steps, { item: { value }, bindings: { scope, root: value }, prepared });
    return prepared.index && [...new Map(prepared.index.map((entry) => [entry.join('\0'), entry])).values()];
  };
}
