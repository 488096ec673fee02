import { isNumber, ItemError, stringifyJson, UsageError, type Eventually, type Fields, type Value } from '#core';
import type { Bindings, Evaluate } from './expression';
import { typeOf, type Found } from './operators';
import { calleeOf, isCoalescing, localNames, type Node } from './tree';

/** What `$table` reads. */
export interface LookupTable {
  /** Counts the times that it has been read. */
  readonly generation: number;
  /** Awaited before `find`. Fails with an `UnavailableError` if there are no rows to go by. */
  ready(): Promise<void> | undefined;
  /** Takes in any change of its file. Gives nothing if it has only just done so. */
  recheck(): Promise<void> | undefined;
  find(key: readonly string[]): Fields | undefined;
}

/** One `$table(...)`, with the column that follows it. */
export interface Lookup {
  table: string;
  keyCount: number;
  column?: string;
}

export interface BoundLookup extends Lookup {
  rows?: LookupTable;
  /** The variable that is called, which has its own name and `lookUp`. */
  procedure: Node;
}

const named = new Map<string, WeakRef<LookupTable>>();

let namings = 0;

/** Changes whenever an expression that is compiled again could find another table. */
export function tablesVersion(): number {
  return namings;
}

/** Expressions that are compiled from now on find `table` under this name, and keep it. */
export function nameTable(name: string, table: LookupTable): void {
  if (named.get(name)?.deref() !== table) namings++;
  named.set(name, new WeakRef(table));
}

/** The calls whose row, or a column of it, is what `node` gives. */
function callsGiving(node: Node | undefined): Node[] {
  if (node?.type === 'block') return callsGiving(node.expressions?.at(-1));
  if (node?.type === 'condition') return [node.then, node.else].flatMap(callsGiving);
  if (node?.type === 'path') return (node.steps ?? []).flatMap(callsGiving);
  return node && calleeOf(node) === 'table' ? [node] : [];
}

/** The places of the calls under `$exists`, and on the left of `??` and `?:`. The parser copies the left of `?:`. */
function optionalPlaces(nodes: Node[]): Set<unknown> {
  const calls = nodes.flatMap((node) => {
    if (node.type !== 'condition') return calleeOf(node) === 'exists' ? callsGiving(node.arguments?.[0]) : [];
    const tested = callsGiving(node.condition).map(({ position }) => position);
    return callsGiving(node.then).filter(({ position }) => isCoalescing(node) || tested.includes(position));
  });
  return new Set(calls.map(({ position }) => position));
}

function keyText(key: Found, table: string): string {
  if (typeof key === 'string') return key;
  if (isNumber(key) || typeof key === 'boolean') return stringifyJson(key);
  const given = key === undefined ? 'finds nothing' : `is of type ${typeOf(key)}, and must be text or a number`;
  throw new ItemError(`a key for the table ${table} ${given}`);
}

function lookUpIn(table: string, rows: LookupTable | undefined, isOptional: boolean) {
  return (keys: Found[]): Found => {
    if (!rows) throw new ItemError(`there is no table ${table}`);
    if (isOptional && keys.some((key) => key === undefined || key === null)) return undefined;
    const texts = keys.every((key) => typeof key === 'string') ? keys : keys.map((key) => keyText(key, table));
    const row = rows.find(texts);
    if (row || isOptional) return row;
    throw new ItemError(`the table ${table} has no row for ${texts.map((text) => JSON.stringify(text)).join(', ')}`);
  };
}

/** Ties each `$table(...)` to its table, and takes the name from its arguments. Throws a `UsageError` for any other use. */
export function bindTables(nodes: Node[]): BoundLookup[] {
  const uses = nodes.filter(({ type, value }) => type === 'variable' && value === 'table');
  if (uses.length === 0 || localNames(nodes).has('table')) return [];
  const optional = optionalPlaces(nodes);
  return uses.map((procedure, index) => {
    const call = nodes.find((node) => node.procedure === procedure && node.type === 'function');
    const [name, ...keys] = call?.arguments ?? [];
    if (!call || name?.type !== 'string' || nodes.some(({ type, rhs }) => type === 'apply' && rhs === call))
      throw new UsageError('write $table("name", key), with the name of the table in quotes');
    const table = name.value as string;
    const rows = named.get(table)?.deref();
    const steps = nodes.find((node) => node.steps?.includes(call))?.steps ?? [];
    const next = steps[steps.indexOf(call) + 1];
    call.arguments = keys;
    Object.assign(procedure, { value: ` table ${index}`, lookUp: lookUpIn(table, rows, optional.has(call.position)) });
    return {
      table,
      keyCount: keys.length,
      column: next?.type === 'name' ? (next.value as string) : undefined,
      rows,
      procedure,
    };
  });
}

/** Waits until `table` can be read. After a failure it looks at the file, so that a row which was just added is found. */
export function waitingFor(table: LookupTable, find: Evaluate<Found>): Evaluate<Found> {
  function again(error: unknown, generation: number, input: Value, bindings: Bindings): Eventually<Found> {
    const decide = () => {
      if (table.generation === generation) throw error;
      return find(input, bindings);
    };
    return table.recheck()?.then(decide) ?? decide();
  }
  const attempt: Evaluate<Found> = (input, bindings) => {
    const { generation } = table;
    try {
      const found = find(input, bindings);
      return found instanceof Promise ? found.catch((error) => again(error, generation, input, bindings)) : found;
    } catch (error) {
      return again(error, generation, input, bindings);
    }
  };
  return (input, bindings) => table.ready()?.then(() => attempt(input, bindings)) ?? attempt(input, bindings);
}
