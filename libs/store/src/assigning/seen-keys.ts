import type { SeenKeys } from '#batching';
import { successorOf, type Route } from '#config';
import type { RouteStore } from '../route-store';
import * as scripts from './scripts';

/** Each entry has a `dedupe` key, and the destinations that lack its item, with commas between them. */
export function seenKeysOf(entries: [key: string, lacking: string][], route: Route): SeenKeys {
  const namesOf = (lacking: string) => (lacking ? lacking.split(',').map((name) => successorOf(route, name)) : []);
  return new Map(entries.map(([key, lacking]) => [key, namesOf(lacking)]));
}

async function readSeenKeys({ space, route }: RouteStore, keys: string[]): Promise<SeenKeys> {
  return seenKeysOf(Object.entries((await space.run(scripts.seenKeys, { keys })).seen), route);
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
