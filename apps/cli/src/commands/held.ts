import { parseId, UsageError } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { limitOption, positiveNumber, requireOneOf, runAction, type Action } from '../remote/actions';
import { at, Client, remoteOptions } from '../remote/client';
import { counted, print, printMended, table } from '../remote/output';

const list: Action = {
  description: "List a route's held batches with their causes, oldest first",
  async main(args) {
    const usage = {
      name: 'held list',
      description: this.description,
      operands: ['ROUTE'],
      options: { ...remoteOptions, limit: limitOption },
    };
    const {
      options,
      operands: [route = ''],
    } = parseCommandLine(usage, args);
    const most = positiveNumber('limit', options.limit);
    const page = await new Client(options).list<Api.BatchPage>(
      at`/api/routes/${route}/batches`,
      { state: 'held' },
      most,
    );
    const rows = page.entries.map(({ id, destination, key, count, cause }) => [id, destination, key, count, cause]);
    print(options.json, page, () =>
      rows.length === 0
        ? ['No batch is held.']
        : [
            ...table([['BATCH', 'DESTINATION', 'KEY', 'ITEMS', 'CAUSE'], ...rows]),
            ...(page.next ? ['and more: raise --limit'] : []),
          ],
    );
    return 0;
  },
};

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
  const retry = mending('retry', 'Retried', 'Send held batches as they are');
  const skip = mending('skip', 'Skipped', 'Make dead letters of their items, so that later batches go on');
  return runAction('held', { list, retry, skip }, args);
}
