import type { Reader } from '../format';
import type { Encoding } from './encoding';
import { MARK_BYTES, NO_BYTES, withoutMark } from './text-stream';

/** Reads the whole records at the start of `bytes` and tells how many bytes they took. `last` means that no more come. */
export type Consume = (bytes: Buffer, last: boolean) => number;

/**
 * A reader that offers `consume` whatever it has not yet taken, without the byte order mark of any `encoding`. What it
 * leaves is offered again only once it has doubled, so that a long record in small chunks takes linear time.
 */
export function byteStream(encoding: Encoding | undefined, consume: Consume): Reader {
  let parts: Buffer[] = [];
  let heldBytes = 0;
  let wantedBytes = MARK_BYTES;
  let started = false;

  function offer(last: boolean): void {
    let bytes = parts.length > 1 ? Buffer.concat(parts) : (parts[0] ?? NO_BYTES);
    if (!started && encoding) bytes = withoutMark(bytes, encoding);
    started = true;
    const rest = bytes.subarray(consume(bytes, last));
    parts = rest.length > 0 ? [rest] : [];
    heldBytes = rest.length;
    wantedBytes = 2 * heldBytes;
  }

  return {
    push(chunk) {
      parts.push(chunk);
      heldBytes += chunk.length;
      if (heldBytes >= wantedBytes) offer(false);
    },
    end: () => offer(true),
  };
}
