import { UsageError } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { limitOption, listing, positiveNumber, requireOneOf, runAction, type Action } from '../remote/actions';
import { at, Client, remoteOptions } from '../remote/client';
import { contentLines, printContent } from '../remote/content';
import { readInput } from '../remote/input';
import { print, printMended } from '../remote/output';
import { waiting, waitOption } from '../remote/retries';
import { counted, table } from '../terminal';

const causeOption = { description: 'Only those with this cause, as "dead causes" prints it', value: 'TEXT' } as const;

const list: Action = {
  description: "List a route's dead letters, oldest first",
  async main(args) {
    const options = { ...remoteOptions, cause: causeOption, limit: limitOption };
    const line = parseCommandLine(
      { name: 'dead list', description: this.description, operands: ['ROUTE'], options },
      args,
    );
    const { json, cause, limit } = line.options;
    const [route = ''] = line.operands;
    const page = await new Client(line.options).list<Api.DeadPage>(
      at`/api/routes/${route}/dead`,
      { cause },
      positiveNumber('limit', limit),
    );
    const rows = page.entries.map(({ id, at: time, stage, error }) => [id, time, stage, error]);
    print(json, page, () => [
      ...(rows.length > 0 ? table([['ID', 'SINCE', 'STAGE', 'ERROR'], ...rows]) : []),
      `${page.next ? `${rows.length} of ` : ''}${counted(page.total, 'dead letter')}.`,
    ]);
    return 0;
  },
};

const causes = listing<Api.CausePage['entries'][number]>({
  name: 'dead causes',
  description: "Count a route's dead letters by cause",
  path: 'dead/causes',
  headings: ['COUNT', 'CAUSE'],
  row: ({ count, cause }) => [count, cause],
  none: '0 dead letters.',
});

function originalLines({
  stage,
  error,
  content,
  unrestorable,
}: NonNullable<Api.DeadLetterDetail['original']>): string[] {
  const facts = Object.entries({ stage, error, note: unrestorable }).filter(([, value]) => value);
  return ['', 'Before it was corrected:', ...table(facts), '', ...contentLines(content)];
}

const show: Action = {
  description: 'Show a dead letter with its content',
  async main(args) {
    const content = { description: 'Print only the content: the exact bytes to a file or pipe' };
    const usage = {
      name: 'dead show',
      description: this.description,
      operands: ['ROUTE', 'ID'],
      options: {
        ...remoteOptions,
        content,
        original: { description: 'With --content, that from before it was corrected' },
      },
    };
    const {
      options,
      operands: [route = '', id = ''],
    } = parseCommandLine(usage, args);
    if (options.original && !options.content) throw new UsageError('--original goes with --content.');
    const client = new Client(options);
    const letter = await client.get<Api.DeadLetterDetail>(at`/api/routes/${route}/dead/${id}`);
    const { at: since, stage, error, message, destinations, batch, unretryable, advice, original } = letter;
    const facts = {
      id,
      since,
      stage,
      error,
      source: message.source,
      file: message.path === message.id ? undefined : message.path,
    };
    const rows = Object.entries({
      ...facts,
      to: destinations?.join(', '),
      batch,
      note: unretryable,
      correction: advice,
    }).filter(([, value]) => value);
    if (options.content)
      await printContent(client, id, options.json, { original: options.original ? 'true' : undefined });
    else
      print(options.json, letter, () => [
        ...table(rows),
        ...(letter.content ? ['', ...contentLines(letter.content)] : []),
        ...(original ? originalLines(original) : []),
      ]);
    return 0;
  },
};

function mending(name: 'retry' | 'discard', done: string, description: string): Action {
  const options = {
    ...remoteOptions,
    all: { description: 'All of them' },
    cause: { ...causeOption, description: 'With --all, only those with this cause' },
    ...(name === 'retry' && { wait: waitOption }),
  };
  return {
    description,
    async main(args) {
      const line = parseCommandLine(
        { name: `dead ${name}`, description, operands: ['ROUTE', '[ID...]'], options },
        args,
      );
      const [route = '', ...ids] = line.operands;
      const { all, cause, json, wait } = line.options;
      requireOneOf(ids, all);
      if (cause !== undefined && !all) throw new UsageError('--cause goes with --all.');
      const mended = await new Client(line.options).post<Api.Mended>(
        at`/api/routes/${route}/dead/${name}`,
        all ? { all, cause } : { ids },
        typeof wait === 'string' ? waiting(wait) : {},
      );
      return printMended(json, mended, `${done} ${counted(mended.count, 'dead letter')}.`);
    },
  };
}

const correct: Action = {
  description:
    'Retry a dead letter with the content of a file, or with - of standard input. "dead show" says what to give',
  async main(args) {
    const usage = {
      name: 'dead correct',
      description: this.description,
      operands: ['ROUTE', 'ID', 'FILE'],
      options: { ...remoteOptions, wait: waitOption },
    };
    const {
      options,
      operands: [route = '', id = '', file = ''],
    } = parseCommandLine(usage, args);
    const base64 = (await readInput(file)).toString('base64');
    const mended = await new Client(options).post<Api.Mended>(
      at`/api/routes/${route}/dead/${id}/correct`,
      { base64 },
      waiting(options.wait),
    );
    return printMended(options.json, mended, `Retried ${id} with the correction.`);
  },
};

const restore: Action = {
  description: 'Give a dead letter back the content that it had before it was corrected',
  async main(args) {
    const usage = {
      name: 'dead restore',
      description: this.description,
      operands: ['ROUTE', 'ID'],
      options: remoteOptions,
    };
    const {
      options,
      operands: [route = '', id = ''],
    } = parseCommandLine(usage, args);
    const mended = await new Client(options).post<Api.Mended>(at`/api/routes/${route}/dead/${id}/restore`);
    return printMended(options.json, mended, `${id} has its original content again, and is still a dead letter.`);
  },
};

export function main(args: string[]): Promise<number> {
  const retry = mending('retry', 'Retried', "Retry dead letters under today's configuration");
  const discard = mending('discard', 'Discarded', 'Discard dead letters and their content, for good');
  return runAction('dead', { list, causes, show, retry, correct, restore, discard }, args);
}
