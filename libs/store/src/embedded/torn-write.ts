import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { AOF_FOLDER, MANIFEST } from './append-only-files';

/**
 * A power cut can leave zeros at the end of the append-only file, where a write that was never confirmed should be. The
 * server drops a command that is cut short, but takes zeros for damage. A sound file ends in a line break.
 */
export function trimUnwrittenTail(storePath: string): void {
  const folder = join(storePath, AOF_FOLDER);
  const manifest = join(folder, MANIFEST);
  if (!existsSync(manifest)) return;
  const last = readFileSync(manifest, 'utf8')
    .match(/\S+\.incr\.aof/g)
    ?.at(-1);
  if (!last || !existsSync(join(folder, last))) return;
  const file = openSync(join(folder, last), 'r+');
  try {
    const block = Buffer.alloc(64 * 1024);
    for (let end = fstatSync(file).size; end > 0;) {
      const start = Math.max(end - block.length, 0);
      const read = block.subarray(0, readSync(file, block, 0, end - start, start));
      const keptBytes = read.findLastIndex((byte) => byte !== 0) + 1;
      if (keptBytes < read.length) ftruncateSync(file, start + keptBytes);
      end = keptBytes > 0 ? 0 : start;
    }
  } finally {
    closeSync(file);
  }
}
