import type { SeenKeys } from '#batching';
import type { RouteStore } from '../route-store';
import * as scripts from './scripts';

/** While a rename is rolled out, bulks and dead letters may have any of a destination's names. */
export function withOtherNames(names: string[], histories: string[][] = []): string[] {
  return [...new Set(names.flatMap((name) => histories.find((history) => history.includes(name)) ?? name))];
}

/** `seen` has each `dedupe` key with the destinations that lack its item, with commas between them. */
export function seenKeysOf(seen: Record<string, string>, histories?: string[][]): SeenKeys {
  const namesOf = (lacking: string) => (lacking ? withOtherNames(lacking.split(','), histories) : []);
  return new Map(Object.entries(seen).map(([key, lacking]) => [key, namesOf(lacking)]));
}

async function readSeenKeys({ routeKeys, predecessors }: RouteStore, keys: string[]): Promise<SeenKeys> {
  return seenKeysOf((await routeKeys.run(scripts.seenKeys, { keys })).seen, predecessors.histories);
}

/**
 * What the routes that this one replaces, or is replaced by, remember of these keys. Gives nothing while an earlier one
 * has messages to assign: they may have the same keys, and no step spans two routes.
 */
export async function seenUnderOtherNames(
  { predecessors: { routes, successors } }: RouteStore,
  keys: string[],
): Promise<SeenKeys[] | undefined> {
  if (keys.length === 0) return [];
  const earlier = await Promise.all(routes.map((route) => route.status()));
  if (earlier.some(({ unsplit, unassigned }) => unsplit + unassigned > 0)) return undefined;
  return Promise.all([...routes, ...successors].map((route) => readSeenKeys(route, keys)));
}
