import jsonata from 'jsonata';
import { memoized } from './memoized';

/** What surrounds a place in an expression: quotes, backticks, or neither. `invalid` is for bad syntax elsewhere. */
export type Quoting = 'text' | 'name' | 'none' | 'invalid';

const treeAsJson = memoized((source) => {
  try {
    return JSON.stringify(jsonata(source).ast());
  } catch {
    return undefined;
  }
});

/** The parser itself is asked, since a quote within a comment or a regular expression opens nothing. */
export function quotingBetween(before: string, after: string): Quoting {
  // Only text decodes an escape, and beside it only a name in backticks keeps its spaces.
  if (treeAsJson(`${before}\\uE000${after}`)?.includes('\uE000')) return 'text';
  if (treeAsJson(`${before} \uE000 ${after}`)?.includes(' \uE000 ')) return 'name';
  return (treeAsJson(`${before}0${after}`) ?? treeAsJson(`${before}a${after}`)) ? 'none' : 'invalid';
}

/** Stands for `text` between either kind of quotes, and in a template string. */
export function escapeText(text: string): string {
  return text.replace(/["'\\{}<>»\p{Cc}]/gu, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
