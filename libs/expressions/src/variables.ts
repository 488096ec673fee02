import type { Value } from '#core';
import type { Bindings } from './expression';
import type { Found } from './operators';
import { localNames, type Node } from './tree';

type Read = (bindings: Bindings) => Found;

/** Each member by itself, since reading one may cost something. */
export const MEMBERS = new Map<unknown, Map<unknown, Read>>([
  [
    'message',
    new Map(
      (['id', 'source', 'name', 'path', 'receivedAt', 'headers'] as const).map((name) => [
        name,
        ({ scope }) => scope?.message[name] as Found,
      ]),
    ),
  ],
  ['item', new Map((['id', 'index'] as const).map((name) => [name, ({ scope }) => scope?.[name]]))],
]);

/** JSONata has a function `$count`, so the variable goes by a name that no expression can spell. */
const COUNT = ' count';

/** Only a check has these. */
export const CHECK_VARIABLES = new Map<unknown, Read>([
  ['trailer', ({ file }) => file?.trailer],
  ['totals', ({ file }) => file?.totals],
  [COUNT, ({ file }) => file?.count],
]);

export const VARIABLES = new Map<unknown, Read>([
  ['root', ({ root }) => root],
  ['batch', ({ batch }) => batch],
  ['header', ({ scope, file }) => (scope ?? file)?.header],
  ...CHECK_VARIABLES,
  ...[...MEMBERS].map(([variable, members]): [unknown, Read] => [
    variable,
    (bindings) =>
      bindings.scope && (Object.fromEntries([...members].map(([name, read]) => [name, read(bindings)])) as Value),
  ]),
]);

/** Makes `$count` the variable wherever it is not called. */
export function bindCount(nodes: Node[]): void {
  if (localNames(nodes).has('count')) return;
  const called = new Set(nodes.map((node) => (node.type === 'apply' ? node.rhs : node.procedure)));
  for (const node of nodes)
    if (node.type === 'variable' && node.value === 'count' && !called.has(node)) node.value = COUNT;
}

export function variablesRead(nodes: Node[]): { name: string; member?: string }[] {
  const locals = localNames(nodes);
  const following = new Map(nodes.map(({ steps }) => [steps?.[0], steps?.[1]]));
  return nodes
    .filter(({ type, value }) => type === 'variable' && VARIABLES.has(value) && !locals.has(value))
    .map((node) => {
      const next = following.get(node);
      return {
        name: (node.value as string).trim(),
        member: next?.type === 'name' ? (next.value as string) : undefined,
      };
    });
}
