import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { posix } from 'node:path';
import { pauseIfDue } from '#core';

const WRITABLE = /^flags:\s*\d*[1-3]$/m;

/** A process may end, close a file, or belong to another user. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/**
 * Those of the names that a process on this Linux machine has open for writing. It goes by the name alone, since that
 * process may see the folder under another path. It cannot see all processes, so it never shows that a file is closed.
 */
export async function namesBeingWritten(names: Set<string>): Promise<Set<string>> {
  const found = new Set<string>();
  for (const pid of attempt(() => readdirSync('/proc').filter((name) => /^\d+$/.test(name))) ?? []) {
    for (const fd of attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      await pauseIfDue();
      const name = posix.basename(attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '');
      if (names.has(name) && WRITABLE.test(attempt(() => readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8')) ?? ''))
        found.add(name);
    }
  }
  return found;
}
