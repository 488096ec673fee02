// Reads the index that `include/file-index.lua` describes.

import { posix } from 'node:path';
import { cursorParts, type Page, type Paging, type RouteAdmin } from '../operating/route-admin';

/** Sorts after every character. */
const LAST_BYTE = Buffer.of(0xff);
const KINDS = { received: 'm', delivered: 'b' };

type FileKind = keyof typeof KINDS;

/** As Lua's `string.lower`, which knows only A to Z. */
function lower(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** A file's name in any case, perhaps after its folder. With `*` at the end, it stands for every name that starts so. */
export class NamePattern {
  readonly isExact: boolean;
  /** What the members of the index that match begin with, after their kind. */
  readonly start: string;
  private readonly name: string;
  private readonly folder: string;

  constructor(text: string) {
    this.isExact = !text.endsWith('*');
    const path = lower(this.isExact ? text : text.slice(0, -1));
    this.folder = path.slice(0, path.lastIndexOf('/') + 1);
    this.name = path.slice(this.folder.length);
    this.start = this.isExact ? `${this.name}\0` : this.name;
  }

  matches(path: string): boolean {
    const name = lower(posix.basename(path));
    if (this.folder && lower(path) !== this.folder + name) return false;
    return this.isExact ? name === this.name : name.startsWith(this.name);
  }
}

/** A received file has the id of its message, and a delivered one that of its batch. */
export interface IndexedFile {
  id: string;
  path: string;
}

/** In falling order of name and then id, from the file `upTo` on. */
export async function filesStartingWith(
  { routeKeys }: RouteAdmin,
  kind: FileKind,
  start: string,
  most: number,
  { upTo = start, passed = 0 } = {},
): Promise<IndexedFile[]> {
  const last = Buffer.concat([Buffer.from(`[${KINDS[kind]}${upTo}`), LAST_BYTE]);
  const range = [last, `[${KINDS[kind]}${start}`, 'BYLEX', 'REV', 'LIMIT', passed, most];
  return (await routeKeys.command<string[]>('zrange', 'file-index', range)).map((member) => {
    const [lowerName = '', id, folder = '', name = lowerName] = member.slice(1).split('\0');
    return { id: `${routeKeys.route}-${id}`, path: folder + name };
  });
}

/** Files of one name come newest first. */
export async function searchFiles(
  admin: RouteAdmin,
  kind: FileKind,
  text: string,
  { next, limit }: Paging,
): Promise<Page<IndexedFile>> {
  const pattern = new NamePattern(text);
  const passed = Number(cursorParts(next, /^(\d{1,9})$/)[0] ?? 0);
  const files = await filesStartingWith(admin, kind, pattern.start, limit + 1, { passed });
  return {
    entries: files.slice(0, limit).filter(({ path }) => pattern.matches(path)),
    next: files.length > limit ? String(passed + limit) : undefined,
  };
}
