import { posix } from 'node:path';

export function folderPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}

/** A prefix stands for a folder, so that `in` does not take in `invoices/`. */
export function keyPrefix(prefix: string): string {
  return prefix.replace(/^\/+/, '').replace(/(?<=[^/])$/, '/');
}
