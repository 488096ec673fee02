import { setTimeout as sleep } from 'node:timers/promises';
import { FatalError, type Log } from '#core';
import type { Launched } from '#runtime';
import { DueWatcher, endBackoff, sealOpenBatches, type RouteStatus, type RouteStore } from '#store';
import { drawProgress } from '../terminal';
import type { OncePolicy } from './policy';
import { progressLine, summarize } from './report';

const LOOK_EVERY_MS = 20;
/** Longer than a dead worker's lock, so that what an earlier run left in hand is taken up. */
const STUCK_AFTER_MS = 10_000;
/** A longer pause before a batch's next attempt is not waited for. */
const RETRY_WAIT_MS = 60_000;
const STORE_WAIT_MS = 15_000;

function isTakingIn({ inFlight, unsplit, unassigned }: RouteStatus): boolean {
  return inFlight + unsplit + unassigned > 0;
}

function isDelivering({ name, destinations }: RouteStatus, policy: OncePolicy): boolean {
  return Object.entries(destinations).some(([destination, { sending, due, retryAt, paused, removed, waitsFor }]) => {
    const served = !paused && !removed && !waitsFor && !policy.hasGivenUpOn(name, destination);
    return sending > 0 || (served && (retryAt ? Date.parse(retryAt) < Date.now() + RETRY_WAIT_MS : due > 0));
  });
}

/** Fails where a server would wait, since nobody may be watching this run. */
async function withStore<T>(work: Promise<T>): Promise<T> {
  const timeout = new AbortController();
  const away = sleep(STORE_WAIT_MS, undefined, { signal: timeout.signal }).then(() => {
    throw new FatalError(
      `The store has been away for ${STORE_WAIT_MS / 1000} s. Nothing is lost: run again when it is back.`,
    );
  });
  return Promise.race([work, away]).finally(() => timeout.abort());
}

/** Waits until nothing is left that this run could do. */
async function drain(
  { store, lifecycle }: Launched,
  policy: OncePolicy,
  statuses: () => Promise<RouteStatus[]>,
  show: (now: RouteStatus[]) => void,
): Promise<void> {
  let figures = '';
  while (!lifecycle.closing) {
    await sleep(LOOK_EVERY_MS * Math.ceil(store.routes.length / 10));
    // Read first: a mailbox that finishes meanwhile has put work in the store.
    const polling = policy.mailboxesInHand > 0;
    const now = await statuses();
    show(now);
    const latest = JSON.stringify(
      now.map(({ items, backlog, inFlight, openBatches }) => [items, backlog, inFlight, openBatches]),
    );
    const delivering = now.some((status) => isDelivering(status, policy));
    if (latest !== figures || delivering) policy.noteProgress();
    figures = latest;
    if ((polling || now.some(isTakingIn)) && policy.quietMs < STUCK_AFTER_MS) continue;

    const open = store.routes.filter((_, at) => now[at]?.openBatches);
    await withStore(Promise.all(open.map((route) => sealOpenBatches(route))));
    if (open.length === 0 && !delivering) return;
  }
}

/** `run --once`. Gives the exit status. */
export async function runOnce(
  launched: Launched,
  policy: OncePolicy,
  signalled: Promise<unknown>,
  log: Log,
): Promise<number> {
  const { routes } = launched.store;
  const onAll = <T>(call: (route: RouteStore) => Promise<T>) => withStore(Promise.all(routes.map(call)));
  const statuses = () => onAll((route) => route.status());
  await withStore(launched.reached);
  await launched.store.open();
  const before = await statuses();
  await onAll((route) => endBackoff(route, 'hurry'));
  await launched.start();

  const interrupted = await Promise.race([
    drain(launched, policy, statuses, progressLine(before)).then(() => false),
    signalled.then(() => true),
  ]);
  drawProgress('');
  const { leftBehind, mailboxesInHand, postponed } = policy;
  if (mailboxesInHand > 0) leftBehind.push('Files may be left in a mailbox, as intake had not ended.');
  // The work in hand still ends, and the summary has to count it.
  await launched.finish();
  await onAll(async (route) => postponed.has(route.route.name) && endBackoff(route, 'hurry'));
  if (!interrupted) await onAll((route) => new DueWatcher(route, log).look(true));
  const { lines, clean } = summarize(
    before,
    await statuses(),
    leftBehind,
    routes.map(({ route }) => route),
  );
  console.log(lines.join('\n'));
  if (launched.notifier) await withStore(launched.notifier.conclude());
  return clean || interrupted ? 0 : 3;
}
