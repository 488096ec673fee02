import { createRequire } from 'node:module';
import type { QueueName } from '#store';

const COMES_BACK = 'No work is lost: a job whose work is not finished comes back.';

export function descriptionOf(queue: QueueName): string {
  if (queue === 'split') return 'Messages that wait to be split into items.';
  if (queue === 'assign') return 'Items to put into batches. Behind: waits for earlier ones of its source.';
  return 'Behind: waits for an earlier batch of its key. Delayed: in backoff. Failed: held.';
}

type Texts = { [name: string]: string | Texts };

/** Where bull-board's own words would mislead. */
const OWN_TEXTS: Texts = {
  QUEUE: {
    STATUS: { 'WAITING-CHILDREN': 'Behind' },
    ACTIONS: {
      CONFIRM: {
        PAUSE_QUEUE: 'Pause the deliveries to this destination?',
        RESUME_QUEUE: 'Resume the deliveries to this destination?',
        PROMOTE_ALL:
          "Try all of this route's batches that are in backoff now, whatever their receivers have asked for?",
        CLEAN_ALL: `Remove these jobs? ${COMES_BACK}`,
        EMPTY_QUEUE: `Remove the waiting jobs? ${COMES_BACK}`,
      },
    },
  },
  JOB: { ACTIONS: { CONFIRM: { CLEAN: `Remove this job? ${COMES_BACK}` } } },
};

function merged(texts: Texts, own: Texts): Texts {
  const entries = Object.entries(own).map(([name, text]) => [
    name,
    typeof text === 'string' ? text : merged(texts[name] as Texts, text),
  ]);
  return { ...texts, ...(Object.fromEntries(entries) as Texts) };
}

export const LANGUAGE = 'en-US';
export const TEXTS_PATH = `static/locales/${LANGUAGE}/messages.json`;

export function boardTexts(): Texts {
  const requireAsBoard = createRequire(require.resolve('@bull-board/api'));
  return merged(requireAsBoard(`@bull-board/ui/dist/${TEXTS_PATH}`) as Texts, OWN_TEXTS);
}
