import { setTimeout as sleep } from 'node:timers/promises';
import { sealOpenBatches } from './switches';
import type { Desk } from './desk';
import type { Gauge } from './scripts';

const ASSIGNING_MS = 5000;
const SEALING_MS = 10_000;
const LOOK_EVERY_MS = 20;

async function within(waitMs: number, desk: Desk, condition: (gauge: Gauge) => boolean): Promise<boolean> {
  for (const endMs = performance.now() + waitMs; !condition(await desk.gauge()); await sleep(LOOK_EVERY_MS)) {
    if (performance.now() > endMs) return false;
  }
  return true;
}

/** Seals the open batches, once what was accepted before has joined them. False if either wait ran out. */
export async function flush(desk: Desk): Promise<boolean> {
  const { now } = await desk.gauge();
  const assigned = await within(ASSIGNING_MS, desk, ({ oldestUnassignedMs = Infinity }) => oldestUnassignedMs > now);
  await sealOpenBatches(desk.store, desk.patience());
  const { flushMs = now } = await desk.gauge();
  return (await within(SEALING_MS, desk, ({ oldestOpenMs = Infinity }) => oldestOpenMs > flushMs)) && assigned;
}
