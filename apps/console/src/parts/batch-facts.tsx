import type { Batch } from '#api';
import { closingReason, count, counted, sizeSent, visible } from '../wording';
import { FileName, Fill, timeLeft } from './batch-list';
import type { Fact } from './panel';
import { IdLink, Key, Time } from './text';

export function factsOfBatch(batch: Batch): Fact[] {
  const { state, reason, each, done, delivered = 0, dead, attempts, behind, retryAt } = batch;
  return [
    ['Destination', batch.destination],
    ['File', batch.name !== undefined && <FileName batch={batch} />],
    ['Key', <Key value={batch.key} />],
    ['Items', state === 'open' ? <Fill batch={batch} /> : count(batch.count)],
    ['Delivered', (!!done || each) && delivered !== batch.count && count(delivered)],
    ['Became dead letters', dead && count(dead)],
    ['Size', sizeSent(batch.bytes, batch.compress)],
    ['Closes', state === 'open' && timeLeft(batch)],
    ['Closed by', !each && reason && closingReason(reason)],
    ['Sent', each && 'one by one'],
    ['Sequence', batch.seq && count(batch.seq)],
    ['Attempts', attempts && count(attempts)],
    ['Next try', retryAt && <Time at={retryAt} />],
    ['Waits behind', behind && <IdLink id={behind} />],
  ];
}

/** Why a batch, or part of it, has not been delivered. */
export function BatchCallout({ batch: { state, cause, count: items, delivered = 0, dead = 0 } }: { batch: Batch }) {
  if (cause) return <p class={`callout ${state === 'held' ? 'bad' : 'warn'}`}>{visible(cause)}</p>;
  if (dead === 0 || delivered === 0) return null;
  return (
    <p class="callout warn">
      The receiver took {count(delivered)} of its {count(items)} items, and{' '}
      {counted(dead, 'became a dead letter', 'became dead letters')}.
    </p>
  );
}
