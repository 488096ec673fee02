import { connectorOf, type TransportSettings } from '#connectors';
import { acknowledgeOf, formatNamed, withKeyPaths } from '#formats';
import { withPaths, withTlsPaths } from '#settings';
import type {
  BatchConfig,
  Destination,
  Route,
  StoreConfig,
  WrittenConfig,
  WrittenDestination,
  WrittenRoute,
} from './config';
import { targets } from './schema/destination';
import { isFrameField, type ReadConfig } from './schema/format';

const DEFAULT_WINDOW_MS = 60_000;
const REPLY_WINDOW_MS = 20;

/** Turns `{ sftp: settings }` into `{ kind: 'sftp', ...settings }`. The schema lets exactly one kind through. */
function resolveTransport(byKind: Record<string, unknown>, folder: string): TransportSettings & { name?: string } {
  const [kind, written] = Object.entries(byKind).find(([, value]) => value) as [string, object];
  return { kind, ...(connectorOf({ kind }).resolve?.(written, folder) ?? written) };
}

function resolveBatch(batch: BatchConfig, replies: boolean): BatchConfig {
  const closesByItself = Boolean(batch.idle ?? batch.schedule ?? batch.message);
  const window = batch.window ?? (replies ? REPLY_WINDOW_MS : closesByItself ? undefined : DEFAULT_WINDOW_MS);
  return { ...(batch.schedule && { timezone: 'UTC' }), ...batch, ...(window && { window }) };
}

function resolveDestination(name: string, written: WrittenDestination, replies: boolean, base: string): Destination {
  const entries = Object.entries(written);
  const settings = Object.fromEntries(entries.filter(([key]) => !(key in targets))) as WrittenDestination;
  return {
    name,
    ...withPaths(settings, base, 'map'),
    write: withKeyPaths(settings.write, base),
    ...(settings.batch && { batch: resolveBatch(settings.batch, replies) }),
    order: settings.order ?? (replies ? 'none' : 'key'),
    target: resolveTransport(Object.fromEntries(entries.filter(([key]) => key in targets)), base),
  };
}

/** Acknowledgements go back in the encoding that the route reads. */
function withRole(destination: Destination, read: ReadConfig): Destination {
  if (destination.name !== acknowledgeOf(read)?.to) return destination;
  return { ...destination, acknowledges: true, write: { ...destination.write, encoding: read.encoding } };
}

/** A table's column that `types` names is a named column. In another letter case it would otherwise stay text, unnoticed. */
function resolveRead(read: ReadConfig): ReadConfig {
  const typed = Object.keys(read.types ?? {}).filter((name) => !isFrameField(name));
  if (!formatNamed(read.format).isTable || read.header !== true || read.records || typed.length === 0) return read;
  return { ...read, columns: [...new Set([...typed, ...((read.columns as string[] | undefined) ?? [])])] };
}

export function resolveRoute(name: string, written: WrittenRoute, folder: string): Route {
  return {
    name,
    projectFolder: folder,
    ...withPaths(written, folder, 'schema'),
    read: resolveRead(withKeyPaths(written.read, folder)),
    from: written.from.map((entry, index) => {
      const source = resolveTransport(entry, folder);
      return { ...source, name: source.name ?? `${source.kind}-${index + 1}` };
    }),
    to: Object.entries(written.to ?? {}).map(([key, to]) =>
      withRole(resolveDestination(key, to, Boolean(written.reply), folder), written.read),
    ),
  };
}

export function resolveStore({ spill, ...store }: WrittenConfig['store'], folder: string): StoreConfig {
  return { ...withTlsPaths(store, folder), ...(spill && { spill: resolveTransport(spill, folder) }) };
}
