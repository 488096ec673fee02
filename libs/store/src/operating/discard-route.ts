import { Interchanges } from '../acknowledgements/interchanges';
import { spillFolderOf, type StoreParts } from '../route-store';
import type { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

const REMOVED_AT_ONCE = 1000;

/**
 * Deletes a route's keys and its part of the spill. False, and nothing is deleted, if a process still works on it.
 * `record` comes before the first deletion, since the route's own events go too and a script cannot reach other keys.
 */
export async function discardRoute(
  routeKeys: RouteKeys,
  { prefix, spill }: StoreParts,
  record?: () => Promise<void>,
): Promise<boolean> {
  if (record && (await routeKeys.command<number>('exists', 'heard'))) return false;
  await record?.();
  await new Interchanges(routeKeys.connection, prefix).takeOutAll(routeKeys);
  const step = (input: { cursor?: string; last?: true }) =>
    routeKeys.run(scripts.discardRoute, input, { durable: true });
  let reply = await step({});
  if (reply.served) return false;
  while (reply.cursor !== '0') reply = await step({ cursor: reply.cursor });

  const names: string[] = [];
  for await (const { name } of spill?.list(spillFolderOf(prefix, routeKeys.route)) ?? []) {
    if (names.push(name) === REMOVED_AT_ONCE) await spill?.remove(names.splice(0));
  }
  if (names.length > 0) await spill?.remove(names);
  await step({ last: true });
  return true;
}

/** Goes on with a `discardRoute` that was cut short, so that a route of that name does not start on half of its data. */
export async function finishDiscarding(routeKeys: RouteKeys, parts: StoreParts): Promise<void> {
  if (await routeKeys.command<number>('exists', 'discarding')) await discardRoute(routeKeys, parts);
}
