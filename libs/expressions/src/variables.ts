import type { Value } from '#core';
import type { Bindings } from './expression';
import type { Found } from './operators';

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

export const VARIABLES = new Map<unknown, Read>([
  ['root', ({ root }) => root],
  ['batch', ({ batch }) => batch],
  ['header', ({ scope }) => scope?.header],
  ...[...MEMBERS].map(([variable, members]): [unknown, Read] => [
    variable,
    (bindings) =>
      bindings.scope && (Object.fromEntries([...members].map(([name, read]) => [name, read(bindings)])) as Value),
  ]),
]);
