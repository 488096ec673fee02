import { send, testMessage } from '#alerts';
import { loadConfig, type Channel } from '#config';
import { errorText, UsageError } from '#core';
import { columns, configOption, parseCommandLine } from '../options';
import { suggestion } from '../suggestion';

const usage = {
  name: 'notify',
  description:
    'Lists the channels under notify, and what each is told of. With --test, sends each a message from this machine.\nIt needs no running Millrace.',
  operands: ['[CHANNEL...]'],
  options: { config: configOption, test: { description: 'Send a test message' } },
  examples: ['millrace notify', 'millrace notify --test', 'millrace notify chat --test'],
} as const;

function summary({ mail, on, routes }: Channel): string {
  const way = mail ? `mail to ${mail.to.join(', ')}` : 'webhook';
  return `${way}: ${on?.join(', ') ?? 'every trouble'} of ${routes?.join(', ') ?? 'every route'}`;
}

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const { notify, server } = await loadConfig(options.config, process.env, []);
  const known = Object.keys(notify);
  if (known.length === 0) throw new UsageError(`${options.config} has no channel under notify.`);
  const unknown = operands.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(
      `Unknown channel "${unknown}".${suggestion(unknown, known) || ` There are: ${known.join(', ')}.`}`,
    );

  let status = 0;
  async function outcomeOf(name: string, channel: Channel): Promise<string> {
    try {
      await send(channel, testMessage(name, server.url));
      return 'sent';
    } catch (error) {
      status = 1;
      return `failed: ${errorText(error)}`;
    }
  }
  const rows = Object.entries(notify)
    .filter(([name]) => operands.length === 0 || operands.includes(name))
    .map(async ([name, channel]): Promise<[string, string]> => [
      name,
      options.test ? await outcomeOf(name, channel) : summary(channel),
    ]);
  console.log(columns(await Promise.all(rows)));
  return status;
}
