import { lstatSync, readlinkSync } from 'node:fs';
import { posix } from 'node:path';
import { partOf, type Place } from '#connectors';

/** What is known of the machine that a configuration is to run on. */
export interface Site {
  /** Where the gateway listens. */
  address?: { host: string; port: number };
  /** Whether a local path may be examined. A network mount may hang, and nothing below one that is refused is examined. */
  mayExamine?: (path: string) => boolean;
}

/** A folder, on the machine or in the bucket that `server` names. Its path ends with a slash. */
export interface Folder {
  server: string;
  folder: string;
}

export const THIS_MACHINE = 'local';
const MAX_LINKS = 40;

export const folderPath = (...parts: string[]) => posix.join(...parts, '/').replaceAll('\\', '/');

function linkTarget(path: string): string | undefined {
  try {
    // Most paths are no link, and an error for each would cost more than this.
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** Unlike `realpath`, this serves for a folder that is yet to be created, also behind a link. */
function withoutLinks(path: string, { mayExamine = () => true }: Site): string {
  const names = path.split('/');
  let reached = '/';
  for (let links = 0, name; links <= MAX_LINKS && (name = names.shift()) !== undefined;) {
    const next = posix.join(reached, name);
    if (next !== '/' && !mayExamine(next)) return posix.join(next, ...names);
    const target = linkTarget(next);
    if (target === undefined) {
      reached = next;
      continue;
    }
    links++;
    names.unshift(...target.split('/'));
    if (posix.isAbsolute(target)) reached = '/';
  }
  return posix.join(reached, ...names);
}

/** `other` is a folder within the place or, if it is absolute, elsewhere on the same server. */
export function folderOf(place: Place, site: Site, other = ''): Folder {
  const { server, path: own } = partOf(place, 'places').address(place);
  const path = posix.isAbsolute(other) ? other : posix.join(own, other);
  return server === undefined
    ? { server: THIS_MACHINE, folder: folderPath(withoutLinks(path, site)) }
    : { server, folder: folderPath('/~', path) };
}
