import { troubleOf, type BatchEvent, type JobEnd, type NextStep, type StoredBatch, type StoredGroup } from '#store';

/** What a completed job shows. `answers` say where its batches went: the receiver's status, or the file. */
function resultOf(stored: StoredBatch | StoredGroup, answers: string[]): object {
  if ('fates' in stored) {
    const count = (code: string) => stored.fates.split(code).length - 1;
    return { to: stored.destination, deliveredBatches: count('d'), leftTheGroup: count('l') || undefined, answers };
  }
  const events = (stored.events ?? []).map(({ text }) => JSON.parse(text) as BatchEvent);
  const answer = events.findLast((event) => 'answer' in event)?.answer;
  return { to: stored.destination, state: stored.state, answer, replacedBy: stored.children };
}

/** Where a job goes, for what the store has told its worker. `answers` are the latest of a group. */
export function jobEndOf(step: Exclude<NextStep, { state: 'send' }>, answers: string[]): JobEnd {
  switch (step.state) {
    case 'done':
      return { state: 'done', result: step.stored && resultOf(step.stored, answers) };
    case 'held':
      return { state: 'held', cause: troubleOf(step.stored) ?? 'it is held' };
    case 'outage':
      return { state: 'delayed', waitMs: step.waitMs };
    case 'delayed':
      return { state: 'delayed', waitMs: step.waitMs, cause: step.stored.error ?? 'its delivery was cut short' };
    case 'limited':
      return { state: 'limited', waitMs: step.waitMs };
    case 'behind':
      return { state: 'behind' };
    case 'waiting':
    case 'fenced':
      return { state: 'waiting' };
  }
}
