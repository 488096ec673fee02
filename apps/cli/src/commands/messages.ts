import { pipeline } from 'node:stream/promises';
import { parseId, UsageError } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { limitOption, positiveNumber, printList } from '../remote/actions';
import { at, Client, remoteOptions } from '../remote/client';

const usage = {
  name: 'messages',
  description: "Lists a route's messages, newest first, or one message's items, the dead ones first.",
  operands: ['ROUTE|MESSAGE'],
  options: {
    ...remoteOptions,
    limit: limitOption,
    from: { description: 'Received since a time, a day, or as long ago as 12h', value: 'TIME' },
    to: { description: 'Received before', value: 'TIME' },
    state: { description: 'dead, held, pending, delivered, dropped or empty', value: 'STATE' },
    source: { description: 'From this source', value: 'NAME' },
    name: { description: "A file's name, or its start and *", value: 'NAME' },
    original: { description: 'Write the message as it arrived to a file or pipe' },
  },
  examples: [
    'millrace messages orders --from 12h --state dead',
    'millrace messages orders-m0fr2x8k1qa-0 --original > a.csv',
  ],
} as const;

function messageRow(message: Api.Message): (string | number)[] {
  const { id, path, source, receivedAt, items, delivered, dead, discarded, pending, dropped, approximate } = message;
  const state = dead > 0 && discarded === dead ? 'discarded' : message.state;
  const figures = [items, delivered, dead, pending, dropped].map((figure) => (approximate ? `~${figure}` : figure));
  return [id, receivedAt, source, path === id ? '' : path, state, ...figures];
}

function itemRow({ id, state, index, error = '', discarded, duplicate }: Api.MessageItem): string[] {
  const values = Object.entries(index).map(([name, own]) => `${name}=${own.join(',')}`);
  return [id, discarded ? 'discarded' : duplicate ? 'duplicate' : state, values.join(' '), error];
}

async function writeOriginal(client: Client, id: string): Promise<void> {
  if (process.stdout.isTTY) throw new UsageError('--original writes exact bytes. Send them to a file or pipe.');
  const { body } = await client.download(at`/api/messages/${id}/original/download`);
  if (body) await pipeline(body, process.stdout, { end: false });
}

export async function main(args: string[]): Promise<number> {
  const {
    options,
    operands: [subject = ''],
  } = parseCommandLine(usage, args);
  const { from, to, state, source, name, json, original } = options;
  const [client, most, filter] = [
    new Client(options),
    positiveNumber('limit', options.limit),
    { from, to, state, source, name },
  ];
  const given = Object.entries(filter).find(([, value]) => value !== undefined)?.[0];

  if (!parseId(subject)) {
    if (original) throw new UsageError('--original needs the id of a message.');
    const page = await client.list<Api.MessagePage>(at`/api/routes/${subject}/messages`, filter, most);
    const headings = [
      'MESSAGE',
      'RECEIVED',
      'SOURCE',
      'NAME',
      'STATE',
      'ITEMS',
      'DELIVERED',
      'DEAD',
      'PENDING',
      'DROPPED',
    ];
    printList(json, page, { headings, row: messageRow, none: given ? 'No message matches.' : 'No message is kept.' });
  } else if (given) throw new UsageError(`--${given} filters the messages of a route, and does not go with an id.`);
  else if (original) await writeOriginal(client, subject);
  else {
    const page = await client.list<Api.MessageItemPage>(at`/api/messages/${subject}/items`, {}, most);
    printList(json, page, { headings: ['ITEM', 'STATE', 'INDEX', 'ERROR'], row: itemRow, none: 'It has no items.' });
  }
  return 0;
}
