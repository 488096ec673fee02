import { isAbsolute, relative, resolve } from 'node:path';
import type {
  BatchConfig,
  Destination,
  Route,
  Source,
  SpillConfig,
  StoreConfig,
  Target,
  WrittenConfig,
  WrittenDestination,
  WrittenRoute,
} from './config';
import type { ReadConfig } from './schema/format';

const DEFAULT_WINDOW_MS = 60_000;
const REPLY_WINDOW_MS = 20;

/** A copy in which the paths under `keys` are absolute. */
function withPaths<T extends object>(settings: T, folder: string, ...keys: string[]): T {
  const copy = { ...settings } as Record<string, unknown>;
  for (const key of keys) if (typeof copy[key] === 'string') copy[key] = resolve(folder, copy[key]);
  return copy as T;
}

function withTlsPaths<T extends { tls?: object }>(settings: T, folder: string): T {
  return settings.tls ? { ...settings, tls: withPaths(settings.tls, folder, 'ca', 'cert', 'key') } : settings;
}

/** Turns `{ sftp: settings }` into `{ kind: 'sftp', ...settings }`. The schema lets exactly one kind through. */
function resolveKind(kinds: Record<string, object | undefined>, folder: string): object {
  const [kind, settings = {}] = Object.entries(kinds).find(([, value]) => value) ?? [];
  if (kind !== 'folder') return { kind, ...withPaths(withTlsPaths(settings, folder), folder, 'privateKey') };
  const written = (settings as { path: string }).path;
  const path = resolve(folder, written);
  return { kind, ...settings, path, ...(!isAbsolute(written) && { relativePath: relative(folder, path) }) };
}

function resolveBatch(batch: BatchConfig, replies: boolean): BatchConfig {
  const closesByItself = Boolean(batch.idle ?? batch.schedule ?? batch.message);
  const window = batch.window ?? (replies ? REPLY_WINDOW_MS : closesByItself ? undefined : DEFAULT_WINDOW_MS);
  return { ...(batch.schedule && { timezone: 'UTC' }), ...batch, ...(window && { window }) };
}

function resolveDestination(name: string, written: WrittenDestination, replies: boolean, base: string): Destination {
  const { folder, sftp, s3, http, ...settings } = written;
  return {
    name,
    ...withPaths(settings, base, 'map'),
    ...(settings.batch && { batch: resolveBatch(settings.batch, replies) }),
    order: settings.order ?? (replies ? 'none' : 'key'),
    target: resolveKind({ folder, sftp, s3, http }, base) as Target,
  };
}

/** A CSV column that `types` names is a named column. In another letter case it would otherwise stay text, unnoticed. */
function resolveRead(read: ReadConfig): ReadConfig {
  const typed = Object.keys(read.types ?? {});
  if (read.format !== 'csv' || !read.header || typed.length === 0) return read;
  return { ...read, columns: [...new Set([...typed, ...((read.columns as string[] | undefined) ?? [])])] };
}

export function resolveRoute(name: string, written: WrittenRoute, folder: string): Route {
  return {
    name,
    projectFolder: folder,
    ...withPaths(written, folder, 'schema'),
    read: resolveRead(written.read),
    from: written.from.map((entry, index) => {
      const source = resolveKind(entry, folder) as Pick<Source, 'kind'> & { name?: string };
      return { ...source, name: source.name ?? `${source.kind}-${index + 1}` } as Source;
    }),
    to: Object.entries(written.to).map(([key, to]) => resolveDestination(key, to, Boolean(written.reply), folder)),
  };
}

export function resolveStore({ spill, ...store }: WrittenConfig['store'], folder: string): StoreConfig {
  return { ...withTlsPaths(store, folder), ...(spill && { spill: resolveKind(spill, folder) as SpillConfig }) };
}
