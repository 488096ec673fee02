import { UsageError } from '#core';
import type { Config } from './config';
import { inspectText, inspectWritten, type Inspection } from './inspect';
import { Sources } from './reading/sources';
import { readText } from './reading/text-file';
import { withRows } from './rows/each-tables';
import type { Site } from './rules/places';

/**
 * Every error and warning of a configuration. Throws a `UsageError` only if the file itself cannot be read. With `only`,
 * the other routes may lack variables, and nothing but their names may be relied on.
 */
export async function inspectConfig(
  file: string,
  env: NodeJS.ProcessEnv = process.env,
  site?: Site,
  only?: readonly string[],
): Promise<Inspection> {
  return inspectWritten(await withRows(new Sources(readText(file), file, env), only), site);
}

function validConfig({ config, problems, describe }: Inspection): Config {
  if (config) return config;
  throw new UsageError(describe(problems.filter(({ warning }) => !warning)).join('\n'));
}

/** Fails with a `UsageError` that has one line for each error. Relative paths start at the folder of `file`. */
export async function loadConfig(file: string, env = process.env, only?: readonly string[]): Promise<Config> {
  return validConfig(await inspectConfig(file, env, undefined, only));
}

/** As `loadConfig`, from a text that has no `each`. */
export function parseConfig(text: string, file: string, env: NodeJS.ProcessEnv = process.env): Config {
  return validConfig(inspectText(text, file, env));
}
