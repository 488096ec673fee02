import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isReply } from '../connection/link';
import { AOF_FOLDER } from './append-only-files';
import type { Control } from './control';

/** For a name that does not come again. */
export function withTime(path: string): string {
  return `${path}-${new Date().toISOString().replace(/[-:.]/g, '')}`;
}

/** Gives whether the last rewrite worked. */
async function rewritesEnded(control: Control): Promise<boolean> {
  for (; ; await sleep(20)) {
    const info = await control.info();
    if (info.aof_rewrite_in_progress === '0' && info.aof_rewrite_scheduled === '0')
      return info.aof_last_bgrewrite_status === 'ok';
  }
}

/**
 * Has the server write all that it holds to new files in `storePath`, and append to those from then on. Any files that
 * are there may be someone's backup, so they are moved aside. `requireLock` throws if they are no longer ours to touch.
 */
export async function rewriteInto(storePath: string, control: Control, requireLock?: () => void): Promise<void> {
  const folder = join(storePath, AOF_FOLDER);
  await rewritesEnded(control);
  await control.call('config', 'SET', 'dir', storePath);
  requireLock?.();
  if (existsSync(folder)) renameSync(folder, withTime(`${folder}.replaced`));
  const started = await control.call('bgrewriteaof').catch((error: unknown) => {
    if (!isReply(error)) throw error;
  });
  if (started && (await rewritesEnded(control))) return;
  requireLock?.();
  rmSync(folder, { recursive: true, force: true });
  throw new Error(`the server could not write to ${folder}`);
}
