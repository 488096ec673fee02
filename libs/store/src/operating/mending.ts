import { randomUUID } from 'node:crypto';
import { intakeLabel } from '../jobs/job-data';
import { deliveryQueue } from '../jobs/queues';
import { listOf } from '../scripting/script';
import { deadListKey, readLetters, whyUnretryable, type Letter, type Mend } from './dead-letters';
import { Refusal, type Desk } from './desk';
import * as scripts from './scripts';

/** Bounds the time for which one step holds the store. */
const STEP = 200;
const MOST_REFUSALS_TOLD = 100;
const NOT_DEAD = 'It is not a dead letter of this route, or has been retried or discarded already.';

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

/** Gives the ids that were no longer dead. */
async function applyToLetters(
  desk: Desk,
  action: Mend['action'],
  letters: scripts.GivenLetter[],
  attach?: Buffer[],
): Promise<string[]> {
  if (letters.length === 0) return [];
  const input = { token: randomUUID(), action, letters, label: intakeLabel({ ids: letters.map(({ id }) => id) }) };
  const { missed } = await desk.space.run(scripts.mendDead, input, {
    attach,
    durable: true,
  });
  return listOf(missed);
}

async function mendStep(desk: Desk, action: Mend['action'], letters: Letter[], mended: Mended): Promise<void> {
  const given = letters.flatMap((letter) => {
    const reason = action === 'retried' && whyUnretryable(letter);
    if (reason) mended.refuse(letter.id, reason);
    return reason ? [] : { id: letter.id, order: letter.order };
  });
  mended.step(given.length, await applyToLetters(desk, action, given), NOT_DEAD);
}

/** Letters go in the order in which they died. `all` stops at the last that existed when it began, or at `asOf`. */
export async function mendLetters(
  desk: Desk,
  action: 'retried' | 'discarded',
  selection: { ids: string[] } | { all: true; cause?: string; asOf?: number },
): Promise<Mended> {
  const mended = new Mended();
  if ('ids' in selection) {
    const ids = [...new Set(selection.ids)];
    const found = await readLetters(desk, ids);
    ids.forEach((id, at) => found[at] ?? mended.refuse(id, NOT_DEAD));
    const letters = found.filter((letter) => letter !== undefined).sort((a, b) => a.order - b.order);
    for (let at = 0; at < letters.length; at += STEP)
      await mendStep(desk, action, letters.slice(at, at + STEP), mended);
    return mended;
  }

  const last = Math.min((await desk.gauge()).deadEver, selection.asOf ?? Infinity);
  let next: string | undefined;
  do {
    const page = await desk.page(deadListKey(selection.cause), { next, limit: STEP });
    const found = await readLetters(
      desk,
      page.entries.map(([id]) => id),
    );
    await mendStep(
      desk,
      action,
      found.flatMap((letter) => (letter && letter.order <= last ? letter : [])),
      mended,
    );
    next = page.entries.some(([, order]) => order >= last) ? undefined : page.next;
  } while (next);
  return mended;
}

/** Refuses if the letter has changed since it was read. */
export async function mendLetter(
  desk: Desk,
  action: Mend['action'],
  letter: scripts.GivenLetter,
  attach?: Buffer[],
): Promise<Mended> {
  const missed = await applyToLetters(desk, action, [letter], attach);
  if (missed.length > 0) throw new Refusal('conflict', NOT_DEAD);
  return Object.assign(new Mended(), { count: 1 });
}

/** The batch `id`, which is held or keeps failing. Without it, all that are held now, or have been since `asOf`. */
export async function mendBatches(
  desk: Desk,
  action: 'retried' | 'skipped',
  { id, asOf = Infinity }: { id?: string; asOf?: number } = {},
): Promise<Mended> {
  const { space, store } = desk;
  const mended = new Mended();
  const lastMs = Math.min((await desk.gauge()).now, asOf);
  for (let more = true; more;) {
    const ids = id
      ? [id]
      : await space.command<string[]>('zrange', 'held', ['-inf', lastMs, 'BYSCORE', 'LIMIT', 0, STEP]);
    const input = { token: randomUUID(), action, ids, failing: id !== undefined };
    const { missed } = await space.run(scripts.mendBatches, input, { durable: true });
    mended.step(ids.length, listOf(missed), 'It is no longer held, or failing.');
    more = ids.length === STEP;
  }
  // A wait that the receiver has asked for holds the whole queue. Where it still applies, the next job brings it back.
  for (const { name } of store.destinations)
    await store.jobs.ask(deliveryQueue(name), (queue) => queue.removeRateLimitKey(), desk.patience());
  return mended;
}
