import type { z } from 'zod';
import type { Place, Source, Target } from '#connectors';
import type { RouteTable } from '#formats';
import type { destination } from './schema/destination';
import type { configFile } from './schema/file';
import type { route } from './schema/route';

// The resolved configuration is plain data. Defaults are filled in, durations are milliseconds, sizes are bytes, local
// paths are absolute, and expressions are their source text.

export type WrittenConfig = z.output<typeof configFile>;
export type WrittenRoute = z.output<typeof route>;
export type WrittenDestination = z.output<typeof destination>;

export type OidcConfig = NonNullable<WrittenConfig['server']['oidc']>;

export type Channel = WrittenConfig['notify'][string];
export type AlertKind = NonNullable<Channel['on']>[number];
export type Due = NonNullable<WrittenRoute['due']>;

export type StoreConfig = Omit<WrittenConfig['store'], 'spill'> & { spill?: Place };

/** `timezone` is set wherever `schedule` is. */
export type BatchConfig = NonNullable<WrittenDestination['batch']>;
export type Reply = NonNullable<WrittenRoute['reply']>;

export interface Destination extends WrittenDestination {
  name: string;
  order: 'key' | 'none';
  /** Set where it is no longer configured, and has the settings of the destination that replaces it. */
  replacedBy?: string;
  /** It is the one that `read.acknowledge` names. */
  acknowledges?: true;
  /** Of the content of its `map` module, and of what that imports. A server sets it. */
  moduleDigest?: string;
  target: Target;
}

export interface Route extends Omit<WrittenRoute, 'from' | 'to'> {
  name: string;
  /** The folder of the configuration, where relative paths start. */
  projectFolder: string;
  from: Source[];
  to: Destination[];
  /** Those that its expressions read. */
  tables?: RouteTable[];
  /** The files from which its fields were copied. */
  copybooks?: string[];
  /** Set where it is no longer configured, and has the settings of the route that replaces it. It takes nothing in. */
  replacedBy?: string;
}

export interface Config extends Pick<WrittenConfig, 'server' | 'notify' | 'retention'> {
  /** Absolute. */
  file: string;
  /** What it was read from: `file`, the included files, the patterns that found them, and the tables of `each`. All are absolute. */
  files: string[];
  store: StoreConfig;
  routes: Route[];
  /** Settings that work, though probably not as meant: one line each, with file and line, for `run` to log. */
  warnings: string[];
}
