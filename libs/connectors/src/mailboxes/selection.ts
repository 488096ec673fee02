import { globOf, matchedPart, UNFINISHED } from './globs';
import type { MailFile } from './mailbox';
import type { MailboxSource } from './settings';

/** What stands for itself in a glob. A slash before a wildcard may stand for nothing. */
const PLAIN_START = /^(?:[\p{L}\d _-]|[./](?=[\p{L}\d]))*/u;

/** Which of a mailbox's files may be taken. Paths are within the mailbox. */
export class Selection {
  /** Every path that is needed begins with this. */
  readonly start: string;
  /** How many files the last call of `ready` left out, since their marker has not come. */
  unmarked = 0;
  private readonly matches: (path: string) => boolean;

  constructor(private readonly source: Pick<MailboxSource, 'match' | 'marker' | 'recursive'>) {
    const { match, recursive } = source;
    const isOfWholePath = match?.includes('/') === recursive;
    this.start = (isOfWholePath && !match.includes('|') && PLAIN_START.exec(match)?.[0]) || '';
    const glob = match === undefined ? undefined : globOf(match);
    this.matches = (path) => glob?.test(matchedPart(path, match)) ?? true;
  }

  isMarker(path: string): boolean {
    return this.source.marker !== undefined && path.endsWith(this.source.marker);
  }

  /** The file that a marker vouches for, and any other file itself. */
  fileOf(path: string): string {
    return this.isMarker(path) ? path.slice(0, path.length - (this.source.marker as string).length) : path;
  }

  takes(path: string): boolean {
    return !UNFINISHED.test(path) && !this.isMarker(path) && this.matches(path);
  }

  /** A listing needs the files that may be taken, and the markers. */
  needs(path: string): boolean {
    return this.isMarker(path) || this.takes(path);
  }

  /** Of the files that a listing needed, those that are ready. One that `isKept` waits for no marker. */
  ready(files: MailFile[], isKept?: (path: string) => boolean): MailFile[] {
    const { marker } = this.source;
    if (marker === undefined) return files;
    const markers = new Set(files.map((file) => file.path).filter((path) => this.isMarker(path)));
    this.unmarked = files.filter(
      ({ path }) => !markers.has(path) && !markers.has(path + marker) && !isKept?.(path),
    ).length;
    return files.filter(({ path }) => !markers.has(path) && markers.has(path + marker));
  }
}
