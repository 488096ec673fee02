import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { errorCode, errorText, UsageError } from '#core';
import type { Config } from './config';
import { inspectText, type Inspection } from './inspect';
import type { Site } from './rules/places';

function unreadable(file: string, error: unknown): string {
  if (errorCode(error) === 'EISDIR') return `${file} is a folder. Name the configuration file in it.`;
  if (errorCode(error) !== 'ENOENT') return `${file} cannot be read: ${errorText(error)}`;
  const sibling = file.replace(/\.yaml$/, '.yml');
  const fix = existsSync(sibling)
    ? `Did you mean --config ${sibling}?`
    : 'Name a configuration with --config, or write one with "millrace init".';
  return `${file} does not exist. ${fix}`;
}

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new UsageError(unreadable(file, error));
  }
  if (!isUtf8(bytes) || bytes.includes(0)) throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return bytes.toString();
}

/** Every error and warning of a configuration file. Throws a `UsageError` only if the file cannot be read. */
export function inspectConfig(file: string, env: NodeJS.ProcessEnv = process.env, site?: Site): Inspection {
  return inspectText(readText(file), file, env, site);
}

/** Throws a `UsageError` with one line for each error. Relative paths start at the folder of `file`. */
export function parseConfig(text: string, file: string, env: NodeJS.ProcessEnv = process.env): Config {
  const { config, problems, describe } = inspectText(text, file, env);
  if (config) return config;
  throw new UsageError(describe(problems.filter(({ warning }) => !warning)).join('\n'));
}

/** As `parseConfig`, from a file. */
export function loadConfig(file: string, env: NodeJS.ProcessEnv = process.env): Config {
  return parseConfig(readText(file), file, env);
}
