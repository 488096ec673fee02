import type * as Yaml from 'yaml';
import type * as config from '#config';
import { errorText, UsageError } from '#core';
import { recordExpressionSetting } from '#expressions';
import {
  formatNamed,
  formats,
  nameTables,
  pgpReading,
  withCopybook,
  withKeyPaths,
  wrappers,
  type ReadSettings,
} from '#formats';
import { size } from '#settings';
import { suggestion } from '../suggestion';

export interface ReadOptions {
  format: string | undefined;
  path: string | undefined;
  encoding: string | undefined;
  set: string[];
  config: string;
  route: string | undefined;
}

export interface ReadPlan {
  settings: ReadSettings;
  types: config.ReadConfig['types'];
  group: string | undefined;
  packing: Pick<config.ReadConfig, 'compress' | 'members' | 'maxExpandedBytes' | 'maxArchiveBytes' | 'pgp'>;
}

/** The route's settings, if one is named, with those of the command line over them. */
export async function readPlan(options: ReadOptions): Promise<ReadPlan> {
  const { format, path, encoding } = options;
  const route = options.route === undefined ? undefined : await routeNamed(options.config, options.route);
  if (route) nameTables(route);
  const fromRoute = route && { ...route.read, ...(route.read.asWritten as object | undefined) };
  const given = Object.entries({ format, path, encoding }).filter(([, value]) => value !== undefined);
  const merged: Record<string, unknown> = {
    ...(format === undefined || format === fromRoute?.format ? fromRoute : { pgp: fromRoute?.pgp }),
    ...Object.fromEntries([...options.set.map(assignment), ...given]),
  };
  const {
    asWritten: _,
    types,
    group = route?.group,
    compress,
    members,
    maxExpandedBytes,
    maxArchiveBytes,
    pgp,
    ...own
  } = merged;
  if (typeof own.format !== 'string') {
    throw new UsageError(`Give --format (${formats.map(({ name }) => name).join(', ')}), or --route.`);
  }
  if (types !== fromRoute?.types) throw new UsageError('"types" can only come from a route; use --route.');
  const grouping = recordExpressionSetting.optional().safeParse(group);
  if (grouping.error) throw new UsageError(`group: ${grouping.error.issues[0]?.message}`);
  const choices = [...wrappers.map(({ name }) => name), 'none'];
  if (compress !== undefined && !choices.includes(compress as string))
    throw new UsageError(`compress: use ${choices.join(' or ')}.`);
  const limits = {
    maxExpandedBytes: limitOf('maxExpandedBytes', maxExpandedBytes),
    maxArchiveBytes: limitOf('maxArchiveBytes', maxArchiveBytes),
  };
  if (members !== undefined && (typeof members !== 'string' || members === ''))
    throw new UsageError("members: write a glob such as '*.csv'.");
  const keys = pgpReading.optional().safeParse(pgp);
  if (!keys.success)
    throw new UsageError("pgp: write it as --set 'pgp={ key: FILE, passphrase: TEXT, signedBy: FILE }'.");
  const packing = { compress: compress as string | undefined, members, ...limits, pgp: keys.data };
  return {
    settings: withCopybook(checked(own as ReadSettings), 'read', '.'),
    types: fromRoute?.types,
    group: grouping.data,
    packing: withKeyPaths(packing, '.'),
  };
}

async function routeNamed(file: string, name: string): Promise<config.Route> {
  const { routes } = await (require('#config') as typeof config).loadConfig(file, process.env, [name]);
  const route = routes.find((candidate) => candidate.name === name);
  if (route) return route;
  throw new UsageError(`${file} has no route "${name}". It has ${routes.map((each) => each.name).join(', ')}.`);
}

/** A value that looks like a number, a boolean, a list, an object or quoted text is YAML. Any other is text. */
function assignment(text: string): [string, unknown] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new UsageError(`--set ${text}: write it as name=value.`);
  if (!/^(\d+|true|false|[[{].+|(["']).*\2)$/s.test(value)) return [name, value];
  try {
    return [name, (require('yaml') as typeof Yaml).parse(value)];
  } catch (error) {
    throw new UsageError(`--set ${name}: ${errorText(error)}`);
  }
}

function checked(settings: ReadSettings): ReadSettings {
  const schema = formatNamed(settings.format).readSettings;
  const result = schema.safeParse(settings);
  if (result.success) return result.data as ReadSettings;
  const known = Object.keys(schema.shape);
  const problems = result.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' && issue.path.length === 0
      ? issue.keys.map((key) => `The format ${settings.format} has no setting "${key}".${suggestion(key, known)}`)
      : `${issue.path.join('.') || settings.format}: ${issue.message}`,
  );
  throw new UsageError(problems.join('\n'));
}

function limitOf(setting: string, written: unknown): number {
  const limit = written === undefined ? Infinity : size.safeParse(written).data;
  if (limit === undefined) throw new UsageError(`${setting}: write a size such as 256MiB.`);
  return limit;
}
