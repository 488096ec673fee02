import { andThen, asList, ItemError, MAX_CHARACTERS, tooLarge, toValue, UsageError, type Value } from '#core';
import { compileTree } from './compile-tree';
import { explain, explainSyntax } from './explain';
import type { Evaluate, Expression } from './expression';
import { fieldsRead } from './fields-read';
import { functionNamed } from './functions';
import { parse, type Parsed } from './interpret';
import { memoized } from './memoized';
import { isTrue, type Found } from './operators';
import { UNSUPPORTED, type Run } from './run';
import { tablesVersion, waitingFor } from './tables';
import { localNames, nodesOf, type Node } from './tree';
import { CHECK_VARIABLES, VARIABLES, variablesRead } from './variables';

const run: Run = { input: null, bindings: {}, steps: 0, deadlineMs: 0 };

const MOST_SHARED = 1000;

/** Fails with a `UsageError` for bad syntax, and for a variable or function that does not exist. */
export const compileExpression = compilerOf(false);

/** An expression of `verify`, which also has `$trailer`, `$count` and `$totals`. */
export const compileCheck = compilerOf(true);

function compilerOf(isCheck: boolean): (source: string) => Expression {
  const shared = memoized((source) => compile(source, isCheck), MOST_SHARED);
  // One that reads a table is tied to the table that had the name when it was compiled, and must not keep it alive.
  const slotOf = memoized((): { version?: number; held?: WeakRef<Expression> } => ({}), MOST_SHARED);
  return (source) => {
    if (!source.includes('$table')) return shared(source);
    const slot = slotOf(source);
    const expression = (slot.version === tablesVersion() && slot.held?.deref()) || compile(source, isCheck);
    [slot.version, slot.held] = [tablesVersion(), new WeakRef(expression)];
    return expression;
  };
}

function compile(source: string, isCheck: boolean): Expression {
  const parsed = parseChecked(source, isCheck);
  const tables = new Set(parsed.lookups.flatMap(({ rows }) => rows ?? []));
  const find = [...tables].reduce((inner, table) => waitingFor(table, inner), finder(source, parsed));
  const required = (found: Found): Value => {
    if (found === undefined) throw new ItemError(`${source} finds nothing`);
    return found;
  };
  return {
    source,
    fields: fieldsRead(parsed.tree),
    variables: variablesRead(nodesOf(parsed.tree)),
    lookups: parsed.lookups.map(({ table, keyCount, column }) => ({ table, keyCount, column })),
    find,
    value(input, bindings) {
      const found = find(input, bindings);
      return found instanceof Promise ? found.then(required) : required(found);
    },
    list: (input, bindings) => andThen(find(input, bindings), asList),
    test: (input, bindings) => andThen(find(input, bindings), isTrue),
  };
}

function parseChecked(source: string, isCheck: boolean): Parsed {
  if (source.trim() === '') throw new UsageError('an expression cannot be empty. Write "" for empty text');
  let parsed: Parsed;
  try {
    parsed = parse(source, { isCheck });
  } catch (error) {
    throw new UsageError(explainSyntax(source, error));
  }
  const nodes = nodesOf(parsed.tree);
  const variables = [...VARIABLES.keys()].filter((name) => isCheck || !CHECK_VARIABLES.has(name));
  const known = new Set(['', '$', ...variables, ...localNames(nodes)]);
  for (const { type, value, lookUp } of nodes) {
    if (type === 'variable' && !lookUp && !known.has(value) && !functionNamed(value as string)) {
      const own = isCheck ? '$header, $trailer, $count or $totals' : '$message, $header, $item, $root or $batch';
      const why = CHECK_VARIABLES.has(value) ? 'only read.verify has' : `is not a JSONata function, nor ${own}`;
      throw new UsageError(`${source} uses $${value as string}, which ${why}`);
    }
  }
  return parsed;
}

/** True if a loop makes new values, so that the result can be many times the size of the input. */
function multiplies(tree: Node): boolean {
  return nodesOf(tree).some((node) => node.steps?.slice(1).some((step) => step.type !== 'name'));
}

function finder(source: string, { tree, interpret }: Parsed): Evaluate<Found> {
  const interpreted: Evaluate<Found> = (input, bindings) =>
    interpret(input, bindings).catch((error: unknown) => {
      throw explain(source, error);
    });
  const compiled = compileTree(tree);
  if (!compiled) return interpreted;

  const measured = multiplies(tree);
  return (input, bindings) => {
    run.input = input;
    run.bindings = bindings;
    run.steps = 0;
    try {
      const found = compiled(input, run);
      if (typeof found === 'string' && found.length > MAX_CHARACTERS) throw tooLarge();
      const doubtful = typeof found === 'number' ? !Number.isFinite(found) : measured && typeof found === 'object';
      return doubtful ? toValue(found) : found;
    } catch (error) {
      // JSONata words the errors of its own functions only at the end of its own evaluation.
      if (error === UNSUPPORTED || !(error instanceof Error)) return interpreted(input, bindings);
      throw explain(source, error);
    }
  };
}
