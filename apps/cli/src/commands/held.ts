import { parseId, UsageError } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { listing, requireOneOf, runAction, type Action } from '../remote/actions';
import { at, Client, remoteOptions } from '../remote/client';
import { printMended } from '../remote/output';
import { counted } from '../terminal';

const list = listing<Api.Batch>({
  name: 'held list',
  description: "List a route's held batches with their causes, oldest first",
  path: 'batches',
  query: { state: 'held' },
  headings: ['BATCH', 'DESTINATION', 'KEY', 'ITEMS', 'CAUSE'],
  row: ({ id, destination, key, count, cause = '' }) => [id, destination, key, count, cause],
  none: 'No batch is held.',
});

function mending(name: 'retry' | 'skip', done: string, description: string): Action {
  const usage = {
    name: `held ${name}`,
    description,
    operands: ['ROUTE', '[BATCH...]'],
    options: { ...remoteOptions, all: { description: 'All of them' } },
  };
  return {
    description,
    async main(args) {
      const {
        options,
        operands: [route = '', ...ids],
      } = parseCommandLine(usage, args);
      requireOneOf(ids, options.all);
      const stranger = ids.find((id) => parseId(id)?.route !== route);
      if (stranger !== undefined) throw new UsageError(`${stranger} is not the id of a batch of ${route}.`);
      const client = new Client(options);
      const paths = options.all
        ? [at`/api/routes/${route}/held/${name}`]
        : ids.map((id) => at`/api/batches/${id}/${name}`);
      let status = 0;
      for (const path of new Set(paths)) {
        const mended = await client.post<Api.Mended>(path);
        status = Math.max(
          status,
          printMended(options.json, mended, `${done} ${counted(mended.count, 'batch', 'batches')}.`),
        );
      }
      return status;
    },
  };
}

export function main(args: string[]): Promise<number> {
  const retry = mending('retry', 'Retried', 'Send held batches as they are, or a failing one now');
  const skip = mending('skip', 'Skipped', 'Make dead letters of held or failing batches, so that later ones go on');
  return runAction('held', { list, retry, skip }, args);
}
