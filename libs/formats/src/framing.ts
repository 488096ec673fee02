import type { Writer } from './format';
import { NO_BYTES } from './text/text-stream';

/** For a writer whose header and trailer are the same in every batch. */
export function constantFraming(
  header: Buffer = NO_BYTES,
  trailer: Buffer = NO_BYTES,
  separator?: Buffer,
): Pick<Writer, 'frame' | 'overheadBytes' | 'separator'> {
  return {
    separator,
    frame: () => ({ header, trailer }),
    overheadBytes: (count) => header.length + trailer.length + Math.max(count - 1, 0) * (separator?.length ?? 0),
  };
}
