import { parseCommandLine } from '../options';
import { at, Client, remoteOptions } from '../remote/client';
import { print } from '../remote/output';
import { mendBatches, waitOption } from '../remote/retries';

const usage = {
  name: 'retry',
  description:
    "Tries a route's waiting batches now, or those named, whether they wait in backoff, for Retry-After or in an outage.",
  operands: ['ROUTE', '[BATCH...]'],
  options: {
    ...remoteOptions,
    wait: { ...waitOption, description: 'With batches, how long to wait to say what became of each' },
  },
} as const;

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const [route = '', batch] = operands;
  const client = new Client(options);
  if (batch !== undefined) return mendBatches(client, 'retry', operands, options);
  const figures = await client.post(at`/api/routes/${route}/retry`);
  print(options.json, figures, () => [`The waiting batches of ${route} are being tried.`]);
  return 0;
}
