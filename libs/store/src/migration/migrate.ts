import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { withReplaced, type Route } from '#config';
import type { Log } from '#core';
import type { ControlNumbers } from '../delivering/control-numbers';
import { deliveryQueue, withQueue, type QueueName } from '../jobs/queues';
import type { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import { migrateSomeLetters } from './old-letters';
import { retireOldWorkers } from './old-workers';
import * as scripts from './scripts';

/** Processes of format 1 look at the store's format once a second. Once they have, they stop without a failed call. */
const NOTICE_MS = 2000;
const WAIT_MS = 100;

/** Nothing for a route that has no data yet. */
async function formatOf(routeKeys: RouteKeys): Promise<number | undefined> {
  const type = await routeKeys.command<string>('type', 'route');
  if (type === 'none') return undefined;
  return type === 'string' ? 1 : Number(await routeKeys.command('hget', 'route', ['format']));
}

/** Format 1 counted control numbers for each route. The highest of them goes on. */
async function carryOverControlNumbers(routeKeys: RouteKeys, controlNumbers: ControlNumbers): Promise<void> {
  for await (const fields of routeKeys.scan('hscan', 'control-numbers')) {
    await controlNumbers.raise(fields.map(([series, last]) => [JSON.parse(series) as string, Number(last)]));
  }
}

async function migrateRoute(routeKeys: RouteKeys, routes: Route[], controlNumbers: ControlNumbers): Promise<void> {
  const migrator = randomUUID();
  const run = (finish = false) => routeKeys.run(scripts.migrate, { migrator, finish });
  for (let step = await run(); step.next !== 'nothing'; step = await run(step.next === 'finish')) {
    if (step.next === 'wait') await sleep(WAIT_MS);
    if (step.next !== 'finish') continue;
    // Each call renews this migrator's turn.
    while (await migrateSomeLetters(routeKeys)) await run();
    await carryOverControlNumbers(routeKeys, controlNumbers);
    const configured = withReplaced(routes.find(({ name }) => name === routeKeys.route)?.to ?? []).map(
      ({ name }) => name,
    );
    const delivering = [...new Set([...configured, ...listOf(step.destinations)])].map(deliveryQueue);
    const renew = (name: QueueName) =>
      withQueue(routeKeys, name, async (queue) => {
        await retireOldWorkers(queue, run);
        if (step.paused && name.startsWith('deliver.')) await queue.pause();
      });
    await Promise.all((['split', 'assign', ...delivering] as const).map(renew));
  }
}

/**
 * Brings every route that an earlier version stored to this version's format. It has to end before any work starts. It
 * may be cut short at any point, and any number of processes may call it at once. `routes` are all that are configured.
 */
export async function migrate(
  spaces: RouteKeys[],
  routes: Route[],
  controlNumbers: ControlNumbers,
  log: Log,
): Promise<void> {
  const formats = await Promise.all(spaces.map(formatOf));
  const old = formats.filter((format) => format === 1).length;
  if (old > 0) {
    log.info({ routes: old }, 'Migrating the store from format 1 to format 2');
    await sleep(NOTICE_MS);
  }
  await Promise.all(
    spaces.filter((_, at) => formats[at] !== 2).map((routeKeys) => migrateRoute(routeKeys, routes, controlNumbers)),
  );
  if (old > 0) log.info({ routes: old }, 'The store is migrated');
}
