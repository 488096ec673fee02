import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { at, Client, remoteOptions } from '../remote/client';
import { print } from '../remote/output';

const usage = {
  name: 'replay',
  description:
    'Sends delivered batches again. Each is a new batch with the same items, and a new id, name and control numbers.',
  operands: ['BATCH...'],
  options: remoteOptions,
} as const;

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const client = new Client(options);
  for (const id of new Set(operands)) {
    const replayed = await client.post<Api.Replayed>(at`/api/batches/${id}/replay`);
    print(options.json, replayed, () => [`${replayed.of} is sent again as ${replayed.id}.`]);
  }
  return 0;
}
