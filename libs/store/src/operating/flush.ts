import { setTimeout as sleep } from 'node:timers/promises';
import { StoreAwayError } from '#core';
import type { RouteAdmin } from './route-admin';
import type { Gauge } from './scripts';
import { sealOpenBatches } from './switches';

const ASSIGNING_MS = 5000;
const SEALING_MS = 10_000;
const LOOK_EVERY_MS = 20;

async function within(waitMs: number, admin: RouteAdmin, condition: (gauge: Gauge) => boolean): Promise<boolean> {
  for (const endMs = performance.now() + waitMs; !condition(await admin.gauge()); await sleep(LOOK_EVERY_MS)) {
    if (performance.now() > endMs) return false;
  }
  return true;
}

/** Seals the open batches, once what was accepted before has joined them. False if either wait ran out. */
export async function flush(admin: RouteAdmin): Promise<boolean> {
  const { now } = await admin.gauge();
  const assigned = await within(ASSIGNING_MS, admin, ({ oldestUnassignedMs = Infinity }) => oldestUnassignedMs > now);
  await sealOpenBatches(admin.store, admin.routeKeys);
  try {
    const { flushMs = now } = await admin.gauge();
    return (await within(SEALING_MS, admin, ({ oldestOpenMs = Infinity }) => oldestOpenMs > flushMs)) && assigned;
  } catch (error) {
    // The flush is recorded, so the batches will be sealed once the store is back.
    if (error instanceof StoreAwayError) return false;
    throw error;
  }
}
