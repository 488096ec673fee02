import jsonata from 'jsonata';
import { errorCode, ExactNumber, Mutex, pauseIfDue, toValue, type Value } from '#core';
import type { Bindings } from './expression';
import { FUNCTIONS } from './functions';
import { MAX_DEPTH, MAX_LIST_LENGTH, MAX_RUNNING_MS } from './limits';
import { lower, lowerSorts } from './lower';
import type { Found } from './operators';
import { BoundedRegExp } from './regex';
import { bindTables, type BoundLookup } from './tables';
import { calleeOf, localNames, nodesOf, type Node } from './tree';
import { bindCount, VARIABLES } from './variables';

export interface Parsed {
  /** Lowered. */
  tree: Node;
  lookups: BoundLookup[];
  /** Evaluates it with JSONata itself, within the limits. */
  interpret: (input: Value, bindings: Bindings) => Promise<Found>;
}

/** Many evaluations see one `$root` or `$header`, and share its copy. */
const copies = new WeakMap<object, Value>();

function copyOf(found: Found): Found {
  if (typeof found !== 'object' || found === null) return found;
  if (!copies.has(found)) copies.set(found, toValue(found));
  return copies.get(found);
}

const evaluations = new Mutex();

/**
 * JSONata's time limit is by the clock, so evaluations that were interleaved would use up each other's time. They run
 * one after the other, and a long line of them lets go of the event loop.
 */
function inTurn(evaluate: () => Promise<unknown>): Promise<unknown> {
  return evaluations.run(() => pauseIfDue()?.then(evaluate) ?? evaluate());
}

function isUnsortableNumber(error: unknown): boolean {
  return errorCode(error) === 'T2008' && (error as { value: unknown }).value instanceof ExactNumber;
}

/** Throws JSONata's own error for bad syntax. */
export function parse(source: string, { isCheck = false, sortsExactly = false } = {}): Parsed {
  const options: jsonata.JsonataOptions = {
    timeout: MAX_RUNNING_MS,
    sequence: MAX_LIST_LENGTH,
    RegexEngine: BoundedRegExp as unknown as RegExpConstructor,
  };
  const expression = jsonata(source, options);
  const tree = expression.ast() as Node;
  if (isCheck) bindCount(nodesOf(tree));
  const lookups = bindTables(nodesOf(tree));
  lower(tree, source);
  if (sortsExactly) lowerSorts(tree);

  const nodes = nodesOf(tree);
  const locals = localNames(nodes);
  // JSONata counts the members of an object as depth, so the limit is only for what can recurse.
  if (nodes.some((node) => locals.has(calleeOf(node)))) options.stack = MAX_DEPTH;
  // Grouping an empty list adds an element to it, which must not happen to the item.
  const changesInput = nodes.some((node) => node.group || (node.type === 'unary' && node.value === '{'));
  const variables = [...VARIABLES].filter(([name]) =>
    nodes.some((node) => node.type === 'variable' && node.value === name),
  );
  for (const [name, definition] of FUNCTIONS) expression.assign(name, definition);
  for (const { procedure } of lookups) {
    const implementation = (...keys: Found[]) => procedure.lookUp?.(keys);
    expression.assign(procedure.value as string, { _jsonata_function: true, implementation });
  }

  let exact: Parsed | undefined;

  return {
    tree,
    lookups,
    async interpret(input, bindings) {
      const bound = Object.fromEntries(
        variables.map(([name, read]) => [name, changesInput ? copyOf(read(bindings)) : read(bindings)]),
      ) as Record<string, Found>;
      try {
        const found: unknown = await inTurn(() => expression.evaluate(changesInput ? toValue(input) : input, bound));
        return found === undefined ? undefined : toValue(found);
      } catch (error) {
        if (!isUnsortableNumber(error)) throw error;
        // Only an item that needs the slower sort pays for it.
        return (exact ??= parse(source, { isCheck, sortsExactly: true })).interpret(input, bindings);
      }
    },
  };
}
