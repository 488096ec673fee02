import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { errorCode, errorText, UsageError } from '#core';

function unreadable(file: string, error: unknown): string {
  if (errorCode(error) === 'EISDIR') return `${file} is a folder. Name the configuration file in it.`;
  if (errorCode(error) !== 'ENOENT') return `${file} cannot be read: ${errorText(error)}`;
  const sibling = file.replace(/\.yaml$/, '.yml');
  const fix = existsSync(sibling)
    ? `Did you mean --config ${sibling}?`
    : 'Name a configuration with --config, or write one with "millrace init".';
  return `${file} does not exist. ${fix}`;
}

/** Throws a `UsageError`. */
export function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new UsageError(unreadable(file, error));
  }
  if (!isUtf8(bytes) || bytes.includes(0)) throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return bytes.toString();
}
