import type { Api } from '#gateway';
import { listing, runAction } from '../remote/actions';

const waiting = listing<Api.Batch>({
  name: 'batches waiting',
  description: "List a route's sealed batches with what each waits for, oldest first",
  path: 'batches',
  query: { state: 'pending' },
  headings: ['BATCH', 'DESTINATION', 'KEY', 'ITEMS', 'WHY'],
  row: ({ id, destination, key, count, cause = '' }) => [id, destination, key, count, cause],
  none: 'No batch is waiting.',
});

const delivered = listing<Api.Batch>({
  name: 'batches delivered',
  description: "List a route's delivered batches with their files, newest first",
  path: 'batches',
  query: { state: 'delivered' },
  filters: {
    destination: { description: 'Only those of this destination', value: 'NAME' },
    from: { description: 'Only those since this time or day, or since this long ago, such as 12h', value: 'TIME' },
    to: { description: 'Only those before this time', value: 'TIME' },
  },
  headings: ['BATCH', 'AT', 'DESTINATION', 'DELIVERED', 'DEAD', 'FILE'],
  row: ({ id, finishedAt = '', destination, delivered = 0, dead = 0, each, name = '' }) => {
    const files = name && each && delivered > 1 ? `${name} and ${delivered - 1} more` : name;
    return [id, finishedAt, destination, delivered, dead, files];
  },
  none: 'No delivered batch was found.',
});

export function main(args: string[]): Promise<number> {
  return runAction('batches', { waiting, delivered }, args);
}
