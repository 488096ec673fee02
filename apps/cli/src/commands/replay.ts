import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { at, Client, remoteOptions } from '../remote/client';
import { print } from '../remote/output';
import { counted } from '../terminal';

const usage = {
  name: 'replay',
  description:
    'Sends delivered batches again. Each is a new batch of the items that it delivered, with a new id, name and control numbers.',
  operands: ['BATCH...'],
  options: remoteOptions,
} as const;

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const client = new Client(options);
  for (const id of new Set(operands)) {
    const replayed = await client.post<Api.Replayed>(at`/api/batches/${id}/replay`);
    const { count, leftOut } = replayed;
    const without =
      leftOut > 0 ? ` It leaves out ${counted(leftOut, 'that became a dead letter', 'that became dead letters')}.` : '';
    print(options.json, replayed, () => [
      `${id} is sent again as ${replayed.id}, with ${counted(count, 'item')}.${without}`,
    ]);
  }
  return 0;
}
