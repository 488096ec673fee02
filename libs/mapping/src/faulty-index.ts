import type { Route } from '#config';
import type { Item, ItemScope, Value } from '#core';
import { compileExpression } from '#expressions';
import type { Prepared } from './mapper';
import { indexSteps, type Preparation } from './route-steps';
import { runSteps } from './steps';
import { compileTypes } from './types/convert';

/**
 * Finds the `index` values of a record that `read.types` or `split` has failed on. The fields that can be converted are, so
 * that it is found by the same values as a sound one.
 */
export function createFaultyIndex(route: Route): (record: Item, scope: ItemScope) => Promise<Prepared['index']> {
  const steps = indexSteps(route);
  const convert = compileTypes(route.read.types ?? {}, { lenient: true });
  const split = route.split === undefined ? undefined : compileExpression(route.split).value;

  async function partsOf(root: Value, scope: ItemScope): Promise<Value[]> {
    try {
      const found = split ? await split(root, { scope, root }) : [root];
      return Array.isArray(found) ? found : [found];
    } catch {
      return [root];
    }
  }

  return async (record, scope) => {
    const prepared: Prepared = { dropped: false, outputs: [] };
    for (const value of await partsOf(convert(record.value), scope))
      await runSteps<Preparation>(steps, { item: { value }, bindings: { scope, root: value }, prepared });
    return prepared.index && [...new Map(prepared.index.map((entry) => [entry.join('\0'), entry])).values()];
  };
}
