import { setTimeout as sleep } from 'node:timers/promises';
import { whole } from '#core';
import { type FileSystem, isRefusal } from './file-system';
import { readRange } from './transfer';

const CONTENT = Buffer.from('\n');
/** Some servers remove a file a moment after it has been closed. */
const REMOVAL_MS = 1000;

/** Whether a server lets a file be read twice, and keeps it. Writes one at `path` to find out, and removes it. */
export async function allowsRereading(fs: FileSystem, path: string): Promise<boolean> {
  const reads = () => fs.withFile(path, 'read', async (file) => CONTENT.equals(await whole(readRange(file, 0, 1))));
  try {
    await fs.withFile(path, 'write', (file) => file.write(0, CONTENT));
    if (!(await reads())) return false;
    await sleep(REMOVAL_MS);
    return (await reads()) && (await fs.facts(path)) !== undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return false;
  } finally {
    await fs.remove(path).catch(() => undefined);
  }
}
