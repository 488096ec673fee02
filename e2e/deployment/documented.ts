import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const checkout = join(__dirname, '..', '..');

/** The code blocks of a page under docs/ that hold `text`. */
export function documented(page, text) {
  const markdown = readFileSync(join(checkout, 'docs', page), 'utf8');
  const blocks = [...markdown.matchAll(/^ *```\w*\n(.*?)^ *```$/gms)].map(([, block]) => block);
  const found = blocks.filter((block) => block.includes(text));
  if (found.length === 0) throw new Error(`No code block in docs/${page} holds ${text}`);
  return found;
}

/** The least rights of a user, as lists of ACL rules. */
export function documentedRights() {
  const [server, sentinel] = documented('store.md', '>PASSWORD').map((line) => line.trim().split(' ').slice(4));
  return { server, sentinel };
}
