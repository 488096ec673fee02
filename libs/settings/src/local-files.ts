import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { warning, type Problem, type SettingPath } from './problem';

/** A copy in which the paths under `keys` are absolute. */
export function withPaths<T extends object>(settings: T, folder: string, ...keys: string[]): T {
  const copy = { ...settings } as Record<string, unknown>;
  for (const key of keys) if (typeof copy[key] === 'string') copy[key] = resolve(folder, copy[key]);
  return copy as T;
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Only a warning, because a role that never connects, or a check in CI, need not have the file. */
export function* missingFiles(files: Record<string, string | undefined>, at: SettingPath): Iterable<Problem> {
  for (const [name, path] of Object.entries(files)) {
    if (path && !isFile(path)) {
      yield warning([...at, name], 'names no file on this machine. A relative path starts at the configuration.');
    }
  }
}
