import { randomUUID } from 'node:crypto';
import { deliveryQueue } from '../jobs/queues';
import { listOf } from '../scripting/script';
import type { RouteAdmin } from './route-admin';
import * as scripts from './scripts';
import { afterAction } from './switches';

/** Bounds the time for which one step holds the store. */
const STEP = 200;
const MOST_REFUSALS_TOLD = 100;
const MOST_FOLLOWED = 1000;

export class Mended {
  count = 0;
  refusedCount = 0;
  readonly refused: { id: string; reason: string }[] = [];
  readonly #started: string[] = [];

  /** The first of what a retry has set going: the intakes of its letters, or its batches. It is no part of the answer. */
  get started(): readonly string[] {
    return this.#started;
  }

  start(ids: string[]): void {
    this.#started.push(...ids.slice(0, MOST_FOLLOWED - this.#started.length));
  }

  refuse(id: string, reason: string): void {
    if (this.refusedCount++ < MOST_REFUSALS_TOLD) this.refused.push({ id, reason });
  }

  /** Counts a step in which all were mended but the `missed`. */
  step(tried: number, missed: string[], reason: string): void {
    this.count += tried - missed.length;
    for (const id of missed) this.refuse(id, reason);
  }
}

interface BatchSelection {
  id?: string;
  /** It may also be one that has not failed. */
  waiting?: boolean;
  /** The group whose record stands for it. */
  group?: { id: string; member: number };
  asOf?: number;
}

/** The batch `id`, which is held or keeps failing. Without it, all that are held now, or have been since `asOf`. */
export async function mendBatches(
  admin: RouteAdmin,
  action: 'retried' | 'skipped',
  { id, waiting, group, asOf = Infinity }: BatchSelection = {},
): Promise<Mended> {
  const { routeKeys, store } = admin;
  const mended = new Mended();
  const lastMs = Math.min((await admin.gauge()).now, asOf);
  for (let more = true; more;) {
    const ids = id
      ? [group?.id ?? id]
      : await routeKeys.command<string[]>('zrange', 'held', ['-inf', lastMs, 'BYSCORE', 'LIMIT', 0, STEP]);
    const input = { token: randomUUID(), action, ids, failing: id !== undefined, waiting, member: group?.member };
    const { missed } = await routeKeys.run(scripts.mendBatches, input, { durable: true });
    const left = listOf(missed);
    mended.step(ids.length, id && left.length > 0 ? [id] : left, 'It is no longer held, failing or waiting.');
    mended.start(ids.flatMap((one) => (left.includes(one) ? [] : (id ?? one))));
    more = ids.length === STEP;
  }
  // A wait that the receiver has asked for holds the whole queue. Where it still applies, the next job brings it back.
  const queues = store.destinations.map(({ name }) => store.jobs.queue(deliveryQueue(name)));
  await afterAction(Promise.all(queues.map((queue) => queue.removeRateLimitKey())));
  return mended;
}
