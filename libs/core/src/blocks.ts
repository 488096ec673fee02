import { spares } from './spares';

/** The same bytes in blocks of exactly `sizeBytes`, and then what is left. Each may be given back to `spares`. */
export async function* inBlocks(
  content: Buffer | AsyncIterable<Buffer> | Iterable<Buffer>,
  sizeBytes: number,
): AsyncGenerator<Buffer> {
  if (Buffer.isBuffer(content)) {
    for (let at = 0; at < content.length; at += sizeBytes) yield content.subarray(at, at + sizeBytes);
    return;
  }
  let block: Buffer | undefined;
  let filledBytes = 0;
  for await (const chunk of content) {
    let isPassedOn = false;
    for (let at = 0; at < chunk.length;) {
      if (!block && chunk.length - at >= sizeBytes) {
        isPassedOn = true;
        yield chunk.length === sizeBytes ? chunk : chunk.subarray(at, at + sizeBytes);
        at += sizeBytes;
        continue;
      }
      block ??= spares.take(sizeBytes);
      const copiedBytes = chunk.copy(block, filledBytes, at);
      at += copiedBytes;
      if ((filledBytes += copiedBytes) < sizeBytes) continue;
      yield block;
      [block, filledBytes] = [undefined, 0];
    }
    if (!isPassedOn) spares.giveBack(chunk);
  }
  if (!block) return;
  const rest = Buffer.from(block.subarray(0, filledBytes));
  spares.giveBack(block);
  yield rest;
}
