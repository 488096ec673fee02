import { setTimeout as sleep } from 'node:timers/promises';
import { StoreAwayError } from '#core';
import { TraceReader, type Mended, type RouteAdmin } from '#store';
import type * as api from '../schemas';
import { RetryResultReader, STATES, type RetryResult } from './results';

const LONGEST_WAIT_S = 30;
const FIRST_LOOK_MS = 25;
const LONGEST_GAP_MS = 500;

type Retried = 'letters' | 'batches';

/** For one, and for several. */
const WORDS: Record<RetryResult['state'], [string, string]> = {
  dead: ['died again', 'died again'],
  held: ['is held', 'are held'],
  failed: ['failed, and waits for another attempt', 'failed, and wait for another attempt'],
  unknown: [
    "was retried, but its outcome could not be checked, so see the route's status",
    "were retried, but their outcome could not be checked, so see the route's status",
  ],
  pending: ['is not delivered yet', 'are not delivered yet'],
  delivered: ['was delivered', 'were delivered'],
  dropped: ['was dropped', 'were dropped'],
};
const WORDS_FOR_BATCHES: typeof WORDS = {
  ...WORDS,
  dead: ['ended with dead letters', 'ended with dead letters'],
  held: ['is held again', 'are held again'],
};

/** The `wait` of a `Prefer` header, as RFC 7240 has it. */
function preferredWaitMs(prefer: string | undefined): number | undefined {
  const [, seconds] = /(?:^|,)\s*wait\s*=\s*"?(\d+)/i.exec(prefer ?? '') ?? [];
  return seconds === undefined ? undefined : Math.min(Number(seconds), LONGEST_WAIT_S) * 1000;
}

async function outcomeOf(retried: Retried, count: number, results: RetryResult[]): Promise<api.Outcome> {
  const counts = Object.fromEntries(STATES.map((state) => [state, 0])) as Record<RetryResult['state'], number>;
  for (const { state } of results) counts[state]++;
  counts.unknown += count - results.length;
  const sentences = STATES.filter((state) => counts[state] > 0).map(async (state) => {
    const words = (retried === 'batches' ? WORDS_FOR_BATCHES : WORDS)[state][counts[state] === 1 ? 0 : 1];
    const cause = await results.find((result) => result.state === state && result.cause)?.cause?.();
    const why = cause ? ` (${counts[state] > 1 ? 'the first: ' : ''}${cause.replace(/\.$/, '')})` : '';
    return `${count === 1 ? 'It' : counts[state].toLocaleString('en')} ${words}${why}.`;
  });
  return { ...counts, text: (await Promise.all(sentences)).join(' ') };
}

/** The answer to a retry. If the caller prefers to wait, that goes on until nothing more is about to happen to what was retried. */
export async function withOutcome(
  admin: RouteAdmin,
  retried: Retried,
  mended: Mended,
  prefer: string | undefined,
): Promise<api.Mended> {
  const waitMs = preferredWaitMs(prefer);
  const { count, refusedCount, refused, started } = mended;
  const answer = { count, refusedCount, refused };
  if (waitMs === undefined || count === 0) return answer;
  const untilMs = Date.now() + waitMs;
  try {
    for (let gapMs = FIRST_LOOK_MS; ; gapMs = Math.min(2 * gapMs, LONGEST_GAP_MS)) {
      await sleep(Math.min(gapMs, Math.max(0, untilMs - Date.now())));
      const reader = new RetryResultReader(new TraceReader(admin), untilMs);
      const results = await (retried === 'batches' ? reader.ofBatches(started) : reader.ofLetters(started));
      if (Date.now() >= untilMs || !results.some(({ isMoving }) => isMoving))
        return { ...answer, outcome: await outcomeOf(retried, count, results) };
    }
  } catch (error) {
    // The retry has been made, so it must not be reported as failed.
    if (!(error instanceof StoreAwayError)) throw error;
    return { ...answer, outcome: await outcomeOf(retried, count, []) };
  }
}
