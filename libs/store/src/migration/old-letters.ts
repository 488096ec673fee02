import type { DeadDetails } from '#batching';
import { PAGE_LETTERS, pageDraft, type PagedLetter } from '../assigning/dead-pages';
import type { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

/** Format 1 kept up to this many mends of an id. */
const MOST_MENDS = 20;

interface OldLetter {
  cause: string;
  details: string;
  destinations?: string[];
  atMs: number;
}

interface OldMend extends Omit<scripts.MigratedMend, 'first'> {
  letter: OldLetter;
  message?: number;
}

function letterOf(id: string, { cause, details, destinations, atMs }: OldLetter): PagedLetter {
  return { id, cause, destinations, atMs, details: JSON.parse(details) as DeadDetails };
}

/** Moves the next letters of format 1 to a page. False if none are left. Mended ones go first, since they are older. */
export async function migrateSomeLetters(routeKeys: RouteKeys): Promise<boolean> {
  const mended = await routeKeys.command<string[]>('zrange', 'old-mended', [
    0,
    Math.floor(PAGE_LETTERS / MOST_MENDS) - 1,
  ]);
  const [list, kind] = mended.length > 0 ? (['old-mended', 'mended'] as const) : (['dead', 'dead'] as const);
  const ids = mended.length > 0 ? mended : await routeKeys.command<string[]>('zrange', 'dead', [0, PAGE_LETTERS - 1]);
  if (ids.length === 0) return false;
  const records = await Promise.all(ids.map((id) => routeKeys.read<OldLetter | OldMend[]>(`${kind}:${id}`)));
  // Another migrator has been quicker.
  if (records.includes(undefined)) return true;

  const letters: PagedLetter[] = [];
  const mends: scripts.MigratedMend[] = [];
  ids.forEach((id, at) => {
    const record = records[at] as OldLetter | OldMend[];
    if (!Array.isArray(record)) return void letters.push(letterOf(id, record));
    for (const { letter, message, ...mend } of record) {
      letters.push(letterOf(id, letter));
      mends.push({ ...mend, first: message });
    }
  });
  const attach: Buffer[] = [];
  const input = { list, ids, page: pageDraft(letters, attach), mends: kind === 'mended' ? mends : undefined };
  await routeKeys.run(scripts.migrateLetters, input, { attach });
  return true;
}
