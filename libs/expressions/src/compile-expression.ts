import jsonata from 'jsonata';
import { andThen, errorText, ItemError, UsageError, type Value } from '#core';
import type { Expression } from './expression';

export function compileExpression(source: string): Expression {
  let parsed: jsonata.Expression;
  try {
    parsed = jsonata(source);
  } catch (error) {
    throw new UsageError(`${source} is not a valid expression: ${errorText(error)}`);
  }
  const find: Expression['find'] = (input, { scope, root, batch }) =>
    parsed
      .evaluate(input, { message: scope?.message, item: scope && { id: scope.id, index: scope.index }, root, batch })
      .then(
        (found) => found as Value | undefined,
        (error: unknown) => {
          throw new ItemError(`${source}: ${errorText(error)}`);
        },
      );
  return {
    source,
    find,
    value: (input, bindings) =>
      andThen(find(input, bindings), (found) => {
        if (found === undefined) throw new ItemError(`${source} finds nothing`);
        return found;
      }),
    list: (input, bindings) =>
      andThen(find(input, bindings), (found) => (found === undefined ? [] : Array.isArray(found) ? found : [found])),
    test: (input, bindings) => andThen(find(input, bindings), Boolean),
  };
}
