import { parseCommandLine } from '../options';
import { at, Client, remoteOptions } from './client';
import { print } from './output';

/** Posts `name` to the route on the command line, and prints what `tell` makes of the answer. */
export async function switchRoute<Reply>(
  { name, description }: { name: string; description: string },
  args: string[],
  tell: (route: string, reply: Reply) => string,
): Promise<Reply> {
  const usage = { name, description, operands: ['ROUTE'], options: remoteOptions };
  const {
    options,
    operands: [route = ''],
  } = parseCommandLine(usage, args);
  const reply = await new Client(options).post<Reply>(at`/api/routes/${route}/${name}`);
  print(options.json, reply, () => [tell(route, reply)]);
  return reply;
}
