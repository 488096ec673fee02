import { randomUUID } from 'node:crypto';
import { deliveryQueue } from '../jobs/queues';
import { listOf } from '../scripting/script';
import type { RouteAdmin } from './route-admin';
import * as scripts from './scripts';
import { afterAction } from './switches';

/** Bounds the time for which one step holds the store. */
const STEP = 200;
const MOST_REFUSALS_TOLD = 100;

export class Mended {
  count = 0;
  refusedCount = 0;
  readonly refused: { id: string; reason: string }[] = [];

  refuse(id: string, reason: string): void {
    if (this.refusedCount++ < MOST_REFUSALS_TOLD) this.refused.push({ id, reason });
  }

  /** Counts a step in which all were mended but the `missed`. */
  step(tried: number, missed: string[], reason: string): void {
    this.count += tried - missed.length;
    for (const id of missed) this.refuse(id, reason);
  }
}

/** The batch `id`, which is held or keeps failing. Without it, all that are held now, or have been since `asOf`. */
export async function mendBatches(
  admin: RouteAdmin,
  action: 'retried' | 'skipped',
  { id, asOf = Infinity }: { id?: string; asOf?: number } = {},
): Promise<Mended> {
  const { routeKeys, store } = admin;
  const mended = new Mended();
  const lastMs = Math.min((await admin.gauge()).now, asOf);
  for (let more = true; more;) {
    const ids = id
      ? [id]
      : await routeKeys.command<string[]>('zrange', 'held', ['-inf', lastMs, 'BYSCORE', 'LIMIT', 0, STEP]);
    const input = { token: randomUUID(), action, ids, failing: id !== undefined };
    const { missed } = await routeKeys.run(scripts.mendBatches, input, { durable: true });
    mended.step(ids.length, listOf(missed), 'It is no longer held, or failing.');
    more = ids.length === STEP;
  }
  // A wait that the receiver has asked for holds the whole queue. Where it still applies, the next job brings it back.
  const queues = store.destinations.map(({ name }) => store.jobs.queue(deliveryQueue(name)));
  await afterAction(Promise.all(queues.map((queue) => queue.removeRateLimitKey())));
  return mended;
}
