import type { Batch } from '#api';
import { closingReason, count, size, visible } from '../wording';
import { Fill, timeLeft } from './batch-list';
import type { Fact } from './panel';
import { IdLink, Key, Time } from './text';

export function factsOfBatch(batch: Batch): Fact[] {
  const { state, reason, each, done, dead, attempts, behind, retryAt } = batch;
  return [
    ['Destination', batch.destination],
    ['Key', <Key value={batch.key} />],
    ['Items', state === 'open' ? <Fill batch={batch} /> : count(batch.count)],
    ['Became dead letters', dead && count(dead)],
    ['Size', size(batch.bytes)],
    ['Closes', state === 'open' && timeLeft(batch)],
    ['Closed by', !each && reason && closingReason(reason)],
    ['Sent one by one', each && `${count(done ?? 0)} done`],
    ['Sequence', batch.seq && count(batch.seq)],
    ['Attempts', attempts && count(attempts)],
    ['Next try', retryAt && <Time at={retryAt} />],
    ['Waits behind', behind && <IdLink id={behind} />],
  ];
}

/** Why a batch has not been delivered. */
export function BatchCallout({ batch: { state, cause } }: { batch: Batch }) {
  return cause ? <p class={`callout ${state === 'held' ? 'bad' : 'warn'}`}>{visible(cause)}</p> : null;
}
