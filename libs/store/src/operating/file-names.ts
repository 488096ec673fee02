import type { BatchEvent } from '../assigning/drafts';
import type { RunFiles } from '../delivering/delivering';
import type { BatchLocation } from './batches';
import type { RouteAdmin } from './route-admin';

/** The file that a batch or an item of a run was delivered as, within its destination's folder. For a whole run, its first. */
export async function fileNameAt(
  { routeKeys }: RouteAdmin,
  { record, place }: BatchLocation,
): Promise<string | undefined> {
  if (!record.stored?.done) return undefined;
  const { head, stored, fileNames } = record;
  const isRun = head.each && head.count > 1;
  if (record.group) return fileNames?.[isRun ? (place ?? 0) : 0];
  if (!isRun) {
    const last = JSON.parse(stored.events?.at(-1)?.text ?? '{}') as Partial<BatchEvent>;
    return 'name' in last ? last.name : undefined;
  }
  const texts = await routeKeys.command<string[]>('lrange', `files:${head.id}`, [0, place === undefined ? 0 : -1]);
  const attempts = texts.map((text) => JSON.parse(text) as RunFiles);
  const found = attempts.findLast(({ first }) => first <= (place ?? Infinity));
  return found?.names[place === undefined ? 0 : place - found.first];
}
