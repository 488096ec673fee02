import { parseId, UsageError } from '#core';
import type { Api } from '#gateway';
import { counted } from '../terminal';
import { at, type Client } from './client';
import { printMended } from './output';

export const waitOption = {
  description: 'How long to wait, at most, to say what became of them',
  value: 'SECONDS',
  default: '5',
} as const;

/** The headers that ask for the outcome of a retry. */
export function waiting(seconds: string): Record<string, string> {
  if (!/^\d{1,2}$/.test(seconds) || Number(seconds) > 30)
    throw new UsageError('--wait must be a whole number from 0 to 30.');
  return { prefer: `wait=${seconds}` };
}

/** Retries or skips the batches with these ids, or else all that are held. Gives the exit status. */
export async function mendBatches(
  client: Client,
  action: 'retry' | 'skip',
  [route = '', ...ids]: string[],
  { json, wait }: { json: boolean; wait?: string },
): Promise<number> {
  const stranger = ids.find((id) => parseId(id)?.route !== route);
  if (stranger !== undefined) throw new UsageError(`${stranger} is not the id of a batch of ${route}.`);
  const paths =
    ids.length === 0 ? [at`/api/routes/${route}/held/${action}`] : ids.map((id) => at`/api/batches/${id}/${action}`);
  let status = 0;
  for (const path of new Set(paths)) {
    const mended = await client.post<Api.Mended>(path, {}, wait === undefined ? {} : waiting(wait));
    const done = `${action === 'retry' ? 'Retried' : 'Skipped'} ${counted(mended.count, 'batch', 'batches')}.`;
    status = Math.max(status, printMended(json, mended, done));
  }
  return status;
}
