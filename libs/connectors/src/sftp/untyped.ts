import type { Attributes } from 'ssh2';

const EXECUTABLE = 0o111;
/** A disk may give one folder no size, and another a number of these. */
const BLOCK_BYTES = 4096;

/**
 * The kind of an entry without a type that lists as an empty folder, as a file does too on some servers. Nothing if it
 * cannot be told. `folder` is the one that holds it, and shows how this server describes a folder.
 */
export function kindOfEmpty(entry: Partial<Attributes>, folder: Partial<Attributes>): 'file' | 'folder' | undefined {
  const isEnterable = ({ mode = 0 }) => (mode & EXECUTABLE) !== 0;
  const { mode, size = 0 } = entry;
  if (mode && isEnterable(folder) && !isEnterable(entry)) return 'file';
  if (folder.size === 0 && size % BLOCK_BYTES !== 0) return 'file';
  return size === BLOCK_BYTES && size === folder.size && mode === folder.mode ? 'folder' : undefined;
}
