import type { SettingPath } from '#settings';
import { shapesAt, type Shape } from '../json-schema';
import { documentedShape } from '../publishing/editor-schema';

/** The kinds of setting in whose text some characters have a meaning. */
export type SettingKind = 'expression' | 'URL' | 'path' | 'file name' | 'glob' | 'text';

const BY_TITLE = ['expression', 'URL', 'path'] as const;
/** Of a source or a target. These may be on a server, so the schema has them as text. */
const OF_TRANSPORTS = new Map<unknown, SettingKind>([
  ...['path', 'prefix', 'archive', 'unreadable', 'staging'].map((name) => [name, 'path'] as const),
  ['name', 'file name'],
  ['marker', 'file name'],
  ['match', 'glob'],
]);

let root: Shape | undefined;
const known = new Map<string, SettingKind>();

function findKind(path: SettingPath): SettingKind {
  const shapes = shapesAt((root ??= documentedShape()), undefined, ['routes', '', ...path]);
  const [side, , , setting] = path;
  const ofTransport =
    path.length === 4 && (side === 'from' || side === 'to') && !['map', 'write'].includes(String(path[2]));
  const named = path.join('.') === 'read.members' ? 'glob' : ofTransport ? OF_TRANSPORTS.get(setting) : undefined;
  return BY_TITLE.find((kind) => shapes.some(({ title }) => title === kind)) ?? named ?? 'text';
}

/** `path` starts within a route. */
export function kindOfSetting(path: SettingPath): SettingKind {
  const key = JSON.stringify(path);
  if (!known.has(key)) known.set(key, findKind(path));
  return known.get(key) as SettingKind;
}
