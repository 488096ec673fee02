// Why a sealed batch has not been delivered yet.

import type { DestinationWait, SealedRecord } from '#store';
import type { Batch } from './schemas';
import { iso } from './views';

/** A call that is younger is not worth a word on its age. */
const SLOW_CALL_MS = 2000;

export type Wait = Required<Pick<Batch, 'waitsFor' | 'cause'>> & Pick<Batch, 'retryAt'>;

function span(ms: number): string {
  const [unit, unitMs] = ms >= 7_200_000 ? ['h', 3_600_000] : ms >= 120_000 ? ['min', 60_000] : ['s', 1000];
  return ms < 1000 ? `${ms} ms` : `${Math.floor(ms / unitMs)} ${unit}`;
}

/** For a batch that is first in its key's order. */
export function waitOf({ stored }: SealedRecord, wait: DestinationWait | undefined): Wait {
  if (!wait) return { waitsFor: 'configuration', cause: 'Its destination is no longer in the configuration' };
  const { destination, nowMs, isUnserved, limit, sending, sendingSinceMs = nowMs } = wait;
  const { name, rate, concurrency } = destination;
  const { claim, error, notBeforeMs = 0, skip, tryNow } = stored;
  const because = (waitsFor: Wait['waitsFor'], reason: string, untilMs = 0, failure = error): Wait => ({
    waitsFor,
    cause: failure ? `${reason} The last attempt failed: ${failure}` : reason,
    retryAt: untilMs > nowMs ? iso(untilMs) : undefined,
  });

  if (claim && !isUnserved && !skip) {
    const ageMs = nowMs - claim.atMs;
    const silence = ageMs < SLOW_CALL_MS ? '' : `, and the receiver has not answered for ${span(ageMs)}`;
    return because('answer', `It is being sent${silence}.`);
  }
  if (wait.paused && !skip)
    return because(
      'pause',
      `An operator has paused ${wait.paused === 'route' ? 'the route' : `the destination ${name}`}.`,
    );
  if (isUnserved) return because('worker', `No running process has the delivery role for this route.`);
  if (skip) return because('skip', 'It was skipped, and its items are being made dead letters.');
  if (wait.predecessor)
    return because('predecessor', `${wait.predecessor}, which ${name} replaces, has work left that goes first.`);

  const untilMs = Math.max(notBeforeMs, wait.untilMs ?? 0);
  if (limit === 'retry-after' && !tryNow)
    return because(limit, 'The receiver has asked for a wait with Retry-After.', untilMs, error ?? wait.error);
  if (limit === 'outage' && !tryNow)
    return because(limit, 'The receiver is down, so only one batch at a time is tried.', untilMs, error ?? wait.error);
  if (notBeforeMs > nowMs) return because('backoff', 'It waits for its next attempt.', untilMs);
  if (limit === 'rate' && rate)
    return because(limit, `The rate of ${name}, ${rate.count} in ${span(rate.periodMs)}, is used up.`, untilMs);
  if (sending < concurrency) return because('turn', 'It is about to be sent.');
  const ageMs = nowMs - sendingSinceMs;
  const calls = concurrency === 1 ? 'The one call' : `All ${concurrency} calls`;
  const silence = ageMs < SLOW_CALL_MS ? '' : ` The receiver has left a call unanswered for ${span(ageMs)}.`;
  return because(
    'concurrency',
    `${calls} that concurrency allows ${concurrency === 1 ? 'is' : 'are'} under way.${silence}`,
  );
}

/** `ahead` is the state and cause of the batch that goes first. */
export function waitBehind(id: string, ahead: Pick<Batch, 'state' | 'cause'> | undefined): Wait {
  const why = !ahead?.cause
    ? '.'
    : ahead.state === 'held'
      ? `, which is held: ${ahead.cause}`
      : `. ${ahead.cause.replace(/^It /, 'That batch ')}`;
  return { waitsFor: 'batch', cause: `It is behind ${id}${why}`, retryAt: undefined };
}
