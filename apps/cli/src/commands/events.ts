import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { limitOption, positiveNumber, printList } from '../remote/actions';
import { Client, remoteOptions } from '../remote/client';

const usage = {
  name: 'events',
  description: 'Lists what has happened to a route, or to all: troubles, actions and restarts, newest first.',
  operands: ['[ROUTE]'],
  options: {
    ...remoteOptions,
    from: { description: 'From this time or day, or from this long ago', value: 'TIME' },
    to: { description: 'Until this time or day, or until this long ago', value: 'TIME' },
    kind: { description: 'Only these kinds, or the groups troubles, actions and processes', value: 'LIST' },
    limit: limitOption,
  },
  examples: ['millrace events --from 12h', 'millrace events orders --kind outage,recovered --from 2027-01-04'],
} as const;

const toTheSecond = (time: string) => time.replace(/\.\d+/, '');

function rowOf({ time, route = '', kind, actor = '', text, target, since }: Api.EventEntry): string[] {
  const detail = since ? `the first failure was at ${toTheSecond(since)}` : target;
  return [toTheSecond(time), route, kind, actor, detail ? `${text} (${detail})` : text];
}

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const { from, to, kind } = options;
  const most = positiveNumber('limit', options.limit);
  const page = await new Client(options).list<Api.EventPage>(
    '/api/events',
    { route: operands[0], from, to, kind },
    most,
  );
  printList(options.json, page, {
    headings: ['TIME', 'ROUTE', 'KIND', 'WHO', 'WHAT'],
    row: rowOf,
    none: 'No events.',
  });
  return 0;
}
