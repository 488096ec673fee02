import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { at, Client, remoteOptions } from '../remote/client';
import { print } from '../remote/output';
import { counted } from '../terminal';

const usage = {
  name: 'discard',
  description: 'Deletes for good the work of a route, or of one destination, that is no longer in the configuration.',
  operands: ['ROUTE', '[DESTINATION]'],
  options: remoteOptions,
  examples: ['millrace discard old-orders', 'millrace discard orders old-warehouse'],
} as const;

export async function main(args: string[]): Promise<number> {
  const {
    options,
    operands: [route = '', destination],
  } = parseCommandLine(usage, args);
  const reply = await new Client(options).post<Api.Discarded>(at`/api/routes/${route}/discard`, { destination });
  print(options.json, reply, () => [
    `Discarded ${counted(reply.count, 'item or message', 'items and messages')}.`,
    ...(reply.files > 0
      ? [
          `${counted(reply.files, 'file')} that it had taken can still be found in the mailbox, or its .millrace folder.`,
        ]
      : []),
  ]);
  return 0;
}
