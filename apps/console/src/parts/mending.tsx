import type { Batch, DeadLetter, DeadSelection, Discarded, Mended, Replayed } from '#api';
import { linkTo } from '../address';
import { post } from '../api';
import { count, counted } from '../wording';
import { Action } from './action';
import type { Notice } from './notices';

/** A retry is answered once it is known what became of it, or after this many seconds. */
const WAIT_FOR_OUTCOME = { prefer: 'wait=5' };

/** Posts an action, and words its answer. `done` is a verb, such as `Retried`. */
export async function mend(parts: string[], body: object, done: string, of: 'dead' | 'held'): Promise<Notice> {
  const {
    outcome,
    refused: [first],
    ...mended
  } = await post<Mended>(parts, body, WAIT_FOR_OUTCOME);
  const many = of === 'dead' ? counted(mended.count, 'dead letter') : counted(mended.count, 'batch', 'batches');
  const left = first ? `, and left ${count(mended.refusedCount)}. ${first.id}: ${first.reason}` : '.';
  const { dead = 0, held = 0, failed = 0, pending = 0, unknown = 0, text = '' } = outcome ?? {};
  return {
    text: `${done} ${many}${left} ${text}`.trimEnd(),
    failed: !!first || dead + held + failed > 0,
    unfinished: pending + unknown > 0,
  };
}

const DISCARDING = 'The content is deleted for good, and is never delivered.';
const SKIPPING = 'The items become dead letters, and the later batches of the same key go on.';

function deadActions(route: string, selection: DeadSelection) {
  return {
    retry: () => mend(['routes', route, 'dead', 'retry'], selection, 'Retried', 'dead'),
    discard: () => mend(['routes', route, 'dead', 'discard'], selection, 'Discarded', 'dead'),
  };
}

export function LetterActions({ route, letter }: { route: string; letter: DeadLetter }) {
  const { retry, discard } = deadActions(route, { ids: [letter.id] });
  const confirm = { title: 'Discard this dead letter?', text: `${letter.id}\n${DISCARDING}` };
  return (
    <>
      <Action label="Retry" run={retry} disabled={!!letter.unretryable} />
      <Action label="Discard" tone="danger" run={discard} confirm={confirm} />
    </>
  );
}

/** A list as it is shown. An action on all of it leaves whatever has come since. */
interface Shown {
  route: string;
  total: number;
  asOf?: number;
}

/** For every dead letter of a route, or all with one cause. */
export function AllLettersActions({ route, cause, total, asOf }: Shown & { cause?: string }) {
  const { retry, discard } = deadActions(route, { all: true, cause, asOf });
  const which = cause === undefined ? `Those that ${route} has now.` : `Those that now have the cause: ${cause}`;
  const confirm = { title: `Discard ${counted(total, 'dead letter')}?`, text: `${which}\n${DISCARDING}` };
  return (
    <div class="actions">
      <Action label="Retry all" run={retry} />
      <Action label="Discard all" tone="danger" run={discard} confirm={confirm} />
    </div>
  );
}

export function AllHeldActions({ route, total, asOf }: Shown) {
  const confirm = { title: `Skip ${counted(total, 'held batch', 'held batches')}?`, text: SKIPPING };
  const run = (action: string, done: string) => () => mend(['routes', route, 'held', action], { asOf }, done, 'held');
  return (
    <div class="actions">
      <Action label="Retry all" run={run('retry', 'Retried')} />
      <Action label="Skip all" tone="danger" run={run('skip', 'Skipped')} confirm={confirm} />
    </div>
  );
}

function leftOut(items: number): string {
  return items > 0 ? ` It leaves out ${counted(items, 'that became a dead letter', 'that became dead letters')}.` : '';
}

export function DiscardRemoved({ route, ...body }: { route: string; destination?: string; count: number }) {
  const many = (count: number) => counted(count, 'item or message', 'items and messages');
  const run = async () => ({
    text: `Discarded ${many((await post<Discarded>(['routes', route, 'discard'], body)).count)}.`,
  });
  const title = `Discard ${many(body.count)} of ${body.destination ?? route}?`;
  return <Action label="Discard" tone="danger" run={run} confirm={{ title, text: DISCARDING }} />;
}

/** What can be done with a batch in its present state. */
export function BatchActions({ batch }: { batch: Batch }) {
  const { id, state, failing, waitsFor, destination, count: items, dead = 0 } = batch;
  const run = (action: string, done: string) => () => mend(['batches', id, action], {}, done, 'held');
  const maySkip = state === 'held' || failing;
  if (maySkip || waitsFor === 'outage' || waitsFor === 'retry-after') {
    const confirm = { title: 'Skip this batch?', text: SKIPPING };
    return (
      <div class="actions">
        <Action label={state === 'held' ? 'Retry' : 'Retry now'} run={run('retry', 'Retried')} />
        {maySkip && <Action label="Skip" tone="danger" run={run('skip', 'Skipped')} confirm={confirm} />}
      </div>
    );
  }
  if (state !== 'delivered') return null;
  const replay = async () => {
    const replayed = await post<Replayed>(['batches', id, 'replay']);
    location.hash = linkTo.trace(replayed.id);
    return { text: `Replayed ${counted(replayed.count, 'item')}. This is the new batch.${leftOut(replayed.leftOut)}` };
  };
  const text = `${destination} gets ${counted(items - dead, 'item')} a second time, as a new batch.${leftOut(dead)}`;
  return <Action label="Replay batch" run={replay} confirm={{ title: 'Send this batch again?', text }} />;
}
