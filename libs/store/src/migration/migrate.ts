import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../connection/log';
import type { ControlNumbers } from '../control-numbers';
import type { Space } from '../space';

/** Processes of format 1 look at the store's format once a second. Once they have, they stop without a failed call. */
const NOTICE_MS = 2000;

/** See `lua/migrate.lua`. */
type Next = 'step' | 'finish' | 'nothing';

/** Nothing for a route that has no data yet. */
async function formatOf(space: Space): Promise<number | undefined> {
  const type = await space.command<string>('type', 'route');
  if (type === 'none') return undefined;
  return type === 'string' ? 1 : Number(await space.command('hget', 'route', ['format']));
}

/** Format 1 counted control numbers for each route. The highest of them goes on. */
async function carryOverControlNumbers(space: Space, controlNumbers: ControlNumbers): Promise<void> {
  for await (const fields of space.scan('hscan', 'control-numbers')) {
    await controlNumbers.raise(fields.map(([series, last]) => [JSON.parse(series) as string, Number(last)]));
  }
}

async function migrateRoute(space: Space, controlNumbers: ControlNumbers): Promise<void> {
  const step = async (finish: boolean) => (await space.run<{ next: Next }>('migrate', { finish })).next;
  let next = await step(false);
  while (next === 'step') next = await step(false);
  if (next === 'nothing') return;
  await carryOverControlNumbers(space, controlNumbers);
  await step(true);
}

/**
 * Brings every route that an earlier version stored to this version's format. It has to end before any work starts. It
 * may be cut short at any point, and any number of processes may run it at once.
 */
export async function migrate(spaces: Space[], controlNumbers: ControlNumbers, log: Log): Promise<void> {
  const formats = await Promise.all(spaces.map(formatOf));
  const old = formats.filter((format) => format === 1).length;
  if (old > 0) {
    log.info({ routes: old }, 'Migrating the store from format 1 to format 2');
    await sleep(NOTICE_MS);
  }
  await Promise.all(spaces.filter((_, at) => formats[at] !== 2).map((space) => migrateRoute(space, controlNumbers)));
  if (old > 0) log.info({ routes: old }, 'The store is migrated');
}
