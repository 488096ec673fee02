import { posix } from 'node:path';
import { mapOverlapped } from '../overlap';
import { DENIED, type Facts, type FileSystem, hasCode, MISSING } from './file-system';

export interface Walk {
  /** Asked for files and folders alike, by their path below the root. */
  wanted?(path: string, name: string): boolean;
  onFile(path: string, facts: Facts): void;
  /** For one that `mayBeFile`, in place of `onFolder`. */
  onEmptyFolder?(path: string, facts: Facts): void;
  /** False leaves the folder out. */
  onFolder?(path: string): boolean;
  /** Makes a folder below the root that may not be read no error. */
  onDenied?(path: string, error: unknown): void;
}

const FOLDERS_AT_ONCE = 16;

export const isVisible = (_path: string, name: string) => !name.startsWith('.');

/** Visits the regular files below `root`. It follows no link. */
export async function walk(fs: Pick<FileSystem, 'list'>, root: string, visitor: Walk): Promise<void> {
  const visit = async (folder: string): Promise<void> => {
    const prefix = folder && `${folder}/`;
    const below: string[] = [];
    try {
      const entries = await fs.list(`${root}/${folder}`, (name) => visitor.wanted?.(prefix + name, name) ?? true);
      for (const { name, facts } of entries) {
        if (facts.kind === 'file') visitor.onFile(prefix + name, facts);
        else if (facts.mayBeFile && visitor.onEmptyFolder) visitor.onEmptyFolder(prefix + name, facts);
        else if (facts.kind === 'folder' && visitor.onFolder?.(prefix + name) !== false) below.push(prefix + name);
      }
    } catch (error) {
      if (folder === '') throw error;
      if (visitor.onDenied && hasCode(error, DENIED)) visitor.onDenied(folder, error);
      else if (!hasCode(error, MISSING)) throw error;
    }
    next.push(below);
  };
  let next = [['']];
  while (next.length > 0) {
    const level = next.flat();
    next = [];
    await mapOverlapped(level, FOLDERS_AT_ONCE, visit);
  }
}

/** The folders that hold these paths, each once. */
export function foldersOf(paths: string[]): string[] {
  return [...new Set(paths.map((path) => posix.dirname(path)))];
}

export async function syncFolders(fs: FileSystem, folders: string[]): Promise<void> {
  await mapOverlapped([...new Set(folders)], FOLDERS_AT_ONCE, (folder) => fs.syncFolder(folder));
}

/** Makes a folder so that it survives a power cut. */
export async function makeDurableFolder(fs: FileSystem, root: string, folder: string): Promise<void> {
  if (!(await fs.makeFolder(folder))) return;
  const above = [posix.dirname(folder)];
  for (let path = folder; path.length > root.length && path !== '.'; path = posix.dirname(path)) {
    above.push(posix.dirname(path));
  }
  await syncFolders(fs, above);
}
