import { open, stat } from 'node:fs/promises';
import { filesMatching, isPattern } from '#config';
import { endsWithLineBreak } from '#formats';

interface Stamp {
  /** Changes when a file is written, replaced, added or removed. */
  text: string;
  file?: { inode: number; size: number; endsWithinRow: boolean };
}

/** By path or pattern. */
export type Stamps = Map<string, Stamp>;

/** A file that has been left alone for this long counts as whole. */
export const SETTLE_MS = 2000;
/** For one that was written over in place, and may not have reached its end. */
const SHRUNK_SETTLE_MS = 5000;
const CUT_SETTLE_MS = 300_000;

async function lacksFinalLineBreak(path: string, size: number): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(2), 0, 2, Math.max(0, size - 2));
    return !endsWithLineBreak(buffer);
  } finally {
    await file.close();
  }
}

/** It follows links, so it also sees a link on the way being swapped, as in a mounted ConfigMap. */
async function stampOf(path: string): Promise<Stamp> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return { text: isPattern(path) ? await stampOfPattern(path).catch(() => '') : '' };
  const { ino: inode, size, mtimeMs, ctimeMs } = found;
  const isCsv = found.isFile() && /\.(csv|tsv|txt)$/i.test(path);
  const endsWithinRow = isCsv && (await lacksFinalLineBreak(path, size).catch(() => false));
  return { text: [inode, size, mtimeMs, ctimeMs].join(), file: { inode, size, endsWithinRow } };
}

async function stampOfPattern(pattern: string): Promise<string> {
  return JSON.stringify([...(await stampsOf(filesMatching(pattern, '/')))]);
}

export async function stampsOf(files: Iterable<string>): Promise<Stamps> {
  return new Map(await Promise.all([...files].map(async (path) => [path, await stampOf(path)] as const)));
}

/** Only what both have is compared. */
export function differ(one: Stamps, other: Stamps): boolean {
  return [...one].some(([path, { text }]) => (other.get(path)?.text ?? text) !== text);
}

/** How long the files must be left alone. Neither YAML nor CSV has an end mark, so half a file can be a valid one. */
export function settleMs(read: Stamps, present: Stamps): number {
  let longestMs = SETTLE_MS;
  for (const [path, { file }] of present) {
    const before = read.get(path)?.file;
    if (!file || file.inode !== before?.inode) continue;
    const [hasShrunk, lostLineBreak] = [file.size < before.size, file.endsWithinRow && !before.endsWithinRow];
    if (hasShrunk && lostLineBreak) return CUT_SETTLE_MS;
    if (hasShrunk || lostLineBreak) longestMs = SHRUNK_SETTLE_MS;
  }
  return longestMs;
}
