import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { listing, requireOneOf, runAction, type Action } from '../remote/actions';
import { Client, remoteOptions } from '../remote/client';
import { mendBatches, waitOption } from '../remote/retries';

const list = listing<Api.Batch>({
  name: 'held list',
  description: "List a route's held batches with their causes, oldest first",
  path: 'batches',
  query: { state: 'held' },
  headings: ['BATCH', 'DESTINATION', 'KEY', 'ITEMS', 'CAUSE'],
  row: ({ id, destination, key, count, cause = '' }) => [id, destination, key, count, cause],
  none: 'No batch is held.',
});

const options = { ...remoteOptions, all: { description: 'All of them' } };
const operands = ['ROUTE', '[BATCH...]'];

const retry: Action = {
  description: 'Send held batches as they are, or a failing one now',
  main(args) {
    const usage = { name: 'held retry', description: this.description, operands };
    const line = parseCommandLine({ ...usage, options: { ...options, wait: waitOption } }, args);
    requireOneOf(line.operands.slice(1), line.options.all);
    return mendBatches(new Client(line.options), 'retry', line.operands, line.options);
  },
};

const skip: Action = {
  description: 'Make dead letters of held or failing batches, so that later ones go on',
  main(args) {
    const line = parseCommandLine({ name: 'held skip', description: this.description, operands, options }, args);
    requireOneOf(line.operands.slice(1), line.options.all);
    return mendBatches(new Client(line.options), 'skip', line.operands, line.options);
  },
};

export function main(args: string[]): Promise<number> {
  return runAction('held', { list, retry, skip }, args);
}
