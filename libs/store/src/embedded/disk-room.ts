import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode, FatalError, MiB } from '#core';

/** With less, a server that is started would soon stop again. */
const LEAST_ROOM_BYTES = 8 * MiB;

export class DiskFullError extends FatalError {}

/** It writes a file to find out, since free blocks say nothing of a quota. The server reports any other failure itself. */
export function requireRoom(folder: string): void {
  const file = join(folder, `room-${process.pid}`);
  try {
    writeFileSync(file, Buffer.alloc(LEAST_ROOM_BYTES));
  } catch (error) {
    if (errorCode(error) === 'ENOSPC' || errorCode(error) === 'EDQUOT')
      throw new DiskFullError(
        `The embedded store cannot run, as the disk of ${folder} is full. Free some space on it.`,
      );
  } finally {
    rmSync(file, { force: true });
  }
}
