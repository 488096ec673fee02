import type picomatch from 'picomatch';

/** The ending of a file that is still being uploaded, which no mailbox takes. */
export const UNFINISHED = /\.(?:tmp|part|filepart)$/i;

/** A mailbox's `match`. The library is loaded at first use, which a configuration without globs never makes. */
export function globOf(match: string): RegExp {
  return (require('picomatch') as typeof picomatch).makeRe(match, { flags: 's' });
}

/** What of a file's path within its mailbox `match` is for: without a slash, the name alone. */
export function matchedPart(path: string, match: string | undefined): string {
  return match?.includes('/') ? path : path.slice(path.lastIndexOf('/') + 1);
}
