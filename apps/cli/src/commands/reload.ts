import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { Client, remoteOptions } from '../remote/client';
import { print } from '../remote/output';
import { asText, table } from '../terminal';

const MOST_NAMED = 5;

const usage = {
  name: 'reload',
  description: 'Has every process read its configuration again, and shows the result of each.',
  options: remoteOptions,
  examples: ['millrace reload'],
} as const;

function changesOf(process: Api.ProcessReload): string {
  const lists = (['added', 'changed', 'removed'] as const).flatMap((kind) => {
    const names = process[kind] ?? [];
    return names.length === 0 ? [] : `${kind} ${names.length > MOST_NAMED ? names.length : names.join(', ')}`;
  });
  return lists.join('; ');
}

export async function main(args: string[]): Promise<number> {
  const { options } = parseCommandLine(usage, args);
  const { complete, processes } = await new Client(options).postOrRefused<Api.Reloaded>('/api/reload');
  print(options.json, { complete, processes }, () =>
    table([
      ['HOST', 'PID', 'ROLES', 'RESULT', 'VERSION', 'ROUTES'],
      ...processes.map((one) => [
        one.host,
        String(one.pid),
        one.roles.join(','),
        one.outcome,
        one.version ?? '',
        changesOf(one),
      ]),
    ]),
  );
  const errors = new Set(processes.flatMap((process) => process.errors ?? []));
  for (const error of errors) console.error(asText(error));
  return errors.size > 0 ? 2 : complete ? 0 : 3;
}
