import { UsageError } from '#core';
import { columns, HelpRequest, parseCommandLine, type Option } from '../options';
import { suggestion } from '../suggestion';
import { table } from '../terminal';
import { at, Client, remoteOptions } from './client';
import { print } from './output';

export interface Action {
  description: string;
  main(args: string[]): Promise<number>;
}

/** Runs the action that the first argument names. */
export function runAction(
  command: string,
  actions: Record<string, Action>,
  [name, ...args]: string[],
): Promise<number> {
  if (name !== undefined && Object.hasOwn(actions, name)) return (actions[name] as Action).main(args);
  const help = [
    `Usage: millrace ${command} <action> [options]`,
    `Actions:\n${columns(Object.entries(actions).map(([action, { description }]) => [action, description]))}`,
    `"millrace ${command} <action> --help" shows an action's options.`,
  ].join('\n\n');
  if (name === '--help' || name === '-h') throw new HelpRequest(help);
  throw new UsageError(
    name === undefined ? help : `Unknown action "${name}".${suggestion(name, Object.keys(actions))}\n\n${help}`,
  );
}

export function positiveNumber(option: string, text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new UsageError(`--${option} must be a whole number from 1.`);
}

export const limitOption = { description: 'The most to list', value: 'N', default: '100' } as const;

export function requireOneOf(ids: string[], all: boolean): void {
  if (ids.length > 0 === all) throw new UsageError('Give either ids or --all.');
}

interface ListTable<Entry> {
  headings: string[];
  row(entry: Entry): (string | number)[];
  /** Printed in place of an empty list. */
  none: string;
}

export function printList<Entry>(
  json: boolean,
  page: { entries: Entry[]; next?: string },
  shown: ListTable<Entry>,
): void {
  const rows = page.entries.map((entry) => shown.row(entry));
  const more = page.next ? ['and more: raise --limit'] : [];
  print(json, page, () => (rows.length > 0 ? [...table([shown.headings, ...rows]), ...more] : [shown.none]));
}

interface Listing<Entry> extends ListTable<Entry> {
  name: string;
  description: string;
  /** Below the route's own. */
  path: string;
  query?: Record<string, string>;
  /** Options that are passed on in the query. */
  filters?: Record<string, Option>;
}

/** An action that prints one of a route's lists. */
export function listing<Entry>({
  name,
  description,
  path,
  query = {},
  filters = {},
  ...shown
}: Listing<Entry>): Action {
  const usage = {
    name,
    description,
    operands: ['ROUTE'],
    options: { ...remoteOptions, ...filters, limit: limitOption },
  };
  return {
    description,
    async main(args) {
      const { options, operands } = parseCommandLine(usage, args);
      const most = positiveNumber('limit', options.limit);
      const list = at`/api/routes/${operands[0] as string}/` + path;
      const chosen = Object.fromEntries(
        Object.entries(options).filter(([option]) => option in filters),
      ) as typeof query;
      const page = await new Client(options).list<{ entries: Entry[]; next?: string }>(
        list,
        { ...query, ...chosen },
        most,
      );
      printList(options.json, page, shown);
      return 0;
    },
  };
}
