import { stat } from 'node:fs/promises';
import { filesMatching, isPattern } from '#config';

/** By path or pattern, a text that changes when a file is written, replaced, added or removed. */
export type Stamps = Map<string, string>;

/** A file that has been left alone for this long counts as whole. */
export const SETTLE_MS = 2000;

/** It follows links, so it also sees a link on the way being swapped, as in a mounted ConfigMap. */
async function stampOf(path: string): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  if (file) return [file.ino, file.size, file.mtimeMs, file.ctimeMs].join();
  return isPattern(path) ? stampOfPattern(path).catch(() => '') : '';
}

async function stampOfPattern(pattern: string): Promise<string> {
  return JSON.stringify([...(await stampsOf(filesMatching(pattern, '/')))]);
}

export async function stampsOf(files: Iterable<string>): Promise<Stamps> {
  return new Map(await Promise.all([...files].map(async (path) => [path, await stampOf(path)] as const)));
}

/** Only what both have is compared. */
export function differ(one: Stamps, other: Stamps): boolean {
  return [...one].some(([path, stamp]) => (other.get(path) ?? stamp) !== stamp);
}
