import { Marker } from '../marker';
import { globOf, matchedPart, UNFINISHED } from './globs';
import { inOrderOfTaking, type MailFile } from './mailbox';
import type { MailboxSource } from './settings';

/** What stands for itself in a glob. A slash before a wildcard may stand for nothing. */
const PLAIN_START = /^(?:[\p{L}\d _-]|[./](?=[\p{L}\d]))*/u;

/** Which of a mailbox's files may be taken. Paths are within the mailbox. */
export class Selection {
  /** Every path that is needed begins with this. */
  readonly start: string;
  /** How many files the last call of `ready` left out, since their marker has not come. */
  unmarked = 0;
  readonly marker?: Marker;
  private readonly matches: (path: string) => boolean;

  constructor(source: Pick<MailboxSource, 'match' | 'marker' | 'recursive'>) {
    const { match, recursive } = source;
    const isOfWholePath = match?.includes('/') === recursive;
    const start = (isOfWholePath && !match.includes('|') && PLAIN_START.exec(match)?.[0]) || '';
    const marker = (this.marker = Marker.from(source));
    // A marker's name may begin otherwise than its file's.
    this.start = marker?.prefix
      ? start.replace(/[^/]*$/, '')
      : marker?.isShared
        ? start.replace(/\.[^/]*$/, '')
        : start;
    const glob = match === undefined ? undefined : globOf(match);
    this.matches = (path) => glob?.test(matchedPart(path, match)) ?? true;
  }

  isMarker(path: string): boolean {
    return this.marker?.is(path) ?? false;
  }

  /** The one file that a marker vouches for. A shared marker, and any other file, give themselves. */
  fileOf(path: string): string {
    return this.marker?.is(path) && !this.marker.isShared ? this.marker.fileOf(path) : path;
  }

  takes(path: string): boolean {
    return !UNFINISHED.test(path) && !this.isMarker(path) && this.matches(path);
  }

  /** A listing needs the files that may be taken, and the markers. */
  needs(path: string): boolean {
    return this.isMarker(path) || this.takes(path);
  }

  /** The marker that leaves the mailbox with this file. */
  markerOf({ path, leavesMarker }: MailFile): string | undefined {
    return leavesMarker ? undefined : this.marker?.of(path);
  }

  /** Of the files that a listing needed, those that are ready. One that `isKept` waits for no marker. */
  ready(listed: MailFile[], isKept?: (path: string) => boolean, isReleased?: (file: MailFile) => boolean): MailFile[] {
    const { marker } = this;
    if (!marker) return listed;
    const markers = new Set(listed.map((file) => file.path).filter((path) => marker.is(path)));
    const files: MailFile[] = [];
    this.unmarked = 0;
    for (const file of listed) {
      if (markers.has(file.path)) continue;
      if (markers.has(marker.of(file.path)) || isReleased?.(file)) files.push(file);
      else if (!isKept?.(file.path)) this.unmarked++;
    }
    if (!marker.isShared) return files;
    // It leaves with the first file that needs it. One that is released may have been taken already.
    return files
      .sort((a, b) => Number(isReleased?.(a) ?? 0) - Number(isReleased?.(b) ?? 0) || inOrderOfTaking(a, b))
      .map((file) => (markers.delete(marker.of(file.path)) ? file : { ...file, leavesMarker: true }));
  }
}
