import { randomUUID } from 'node:crypto';
import type { RouteStore } from '../route-store';
import * as scripts from './scripts';

/**
 * For a delivery whose bytes would differ on each attempt: returns those of the first. They are durable when this
 * resolves, and stay for as long as `owner` is needed, which is the blob of the delivery's first row.
 */
export async function keptOutput(
  { routeKeys, payloads }: RouteStore,
  key: { delivery: string; owner: string },
  make: () => AsyncIterable<Buffer>,
): Promise<{ sizeBytes: number; body: () => AsyncIterable<Buffer> }> {
  let { kept } = await routeKeys.run(scripts.keepOutput, key, { durable: true });
  if (!kept) {
    // The name of a bulk's blob has a `~`, and such a blob is kept for replay.
    const upload = await payloads.upload(`${key.owner.replace('~', '!')}-${randomUUID()}`, make(), 1);
    ({ kept } = await routeKeys.run(scripts.keepOutput, { ...key, upload }, { durable: true }));
  }
  if (!kept) throw new Error('another worker has finished it');
  const { blob, bytes } = kept;
  return { sizeBytes: bytes, body: () => payloads.stream(blob, 0, bytes) };
}
