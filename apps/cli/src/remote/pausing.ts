import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { at, Client, remoteOptions } from './client';
import { print } from './output';

/** Pauses or resumes what the command line names. `tell` gets that as a sentence's subject. */
export async function switchDelivery(
  { name, description }: { name: string; description: string },
  args: string[],
  tell: (subject: string) => string,
): Promise<void> {
  const destination = { description: 'Only this destination', value: 'NAME' } as const;
  const usage = { name, description, operands: ['ROUTE'], options: { destination, ...remoteOptions } };
  const {
    options,
    operands: [route = ''],
  } = parseCommandLine(usage, args);
  const body: Api.Pausing = { destination: options.destination };
  const reply = await new Client(options).post<Api.Paused>(at`/api/routes/${route}/${name}`, body);
  print(options.json, reply, () => [
    tell(reply.destination ? `The destination ${reply.destination} of ${route}` : route),
  ]);
}
