import type { z } from 'zod';
import type { destination } from './schema/destination';
import type { configFile } from './schema/file';
import type { route } from './schema/route';
import type { source } from './schema/source';
import type { spill } from './schema/store';

// The resolved configuration is plain data. Defaults are filled in, durations are milliseconds, sizes are bytes, local
// paths are absolute, and expressions are their source text.

export type WrittenConfig = z.output<typeof configFile>;
export type WrittenRoute = z.output<typeof route>;
export type WrittenSource = z.output<typeof source>;
export type WrittenDestination = z.output<typeof destination>;
type WrittenSpill = z.output<typeof spill>;

type Kind<Written, K extends keyof Written> = { kind: K } & NonNullable<Written[K]>;

/** `relativePath` is set where `path` was written as a relative one. It starts at the route's `projectFolder`. */
type Folder<Written extends { folder?: object }> = Kind<Written, 'folder'> & { relativePath?: string };

export type SpillConfig = Folder<WrittenSpill> | Kind<WrittenSpill, 's3'>;
export type StoreConfig = Omit<WrittenConfig['store'], 'spill'> & { spill?: SpillConfig };

export type HttpSource = Kind<WrittenSource, 'http'> & { name: string };
export type FolderSource = Folder<WrittenSource> & { name: string };
export type SftpSource = Kind<WrittenSource, 'sftp'> & { name: string };
export type S3Source = Kind<WrittenSource, 's3'> & { name: string };
/** `archive` and `unreadable` are as written: a relative one is within the mailbox. */
export type MailboxSource = FolderSource | SftpSource | S3Source;
export type Source = HttpSource | MailboxSource;

export type FolderTarget = Folder<WrittenDestination>;
export type SftpTarget = Kind<WrittenDestination, 'sftp'>;
export type S3Target = Kind<WrittenDestination, 's3'>;
export type HttpTarget = Kind<WrittenDestination, 'http'>;
export type Target = FolderTarget | SftpTarget | S3Target | HttpTarget;

/** `timezone` is set wherever `schedule` is. */
export type BatchConfig = NonNullable<WrittenDestination['batch']>;
export type Reply = NonNullable<WrittenRoute['reply']>;

export interface Destination extends Omit<WrittenDestination, Target['kind']> {
  name: string;
  order: 'key' | 'none';
  /** Set where it is no longer configured, and has the settings of the destination that replaces it. */
  replacedBy?: string;
  target: Target;
}

export interface Route extends Omit<WrittenRoute, 'from' | 'to'> {
  name: string;
  /** The folder of the configuration, where relative paths start. */
  projectFolder: string;
  from: Source[];
  to: Destination[];
  /** Set where it is no longer configured, and has the settings of the route that replaces it. It takes nothing in. */
  replacedBy?: string;
}

export interface Config extends Pick<WrittenConfig, 'server' | 'retention'> {
  /** Absolute. */
  file: string;
  store: StoreConfig;
  routes: Route[];
  /** Settings that work, though probably not as meant: one line each, with file and line, for `run` to log. */
  warnings: string[];
}
