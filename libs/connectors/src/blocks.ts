/** The same bytes in blocks of exactly `sizeBytes`, and then what is left. */
export async function* inBlocks(content: Buffer | AsyncIterable<Buffer>, sizeBytes: number): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  const joined = () => (held.length === 1 ? (held[0] as Buffer) : Buffer.concat(held, heldBytes));
  for await (let chunk of Buffer.isBuffer(content) ? [content] : content) {
    while (heldBytes + chunk.length >= sizeBytes) {
      const takenBytes = sizeBytes - heldBytes;
      held.push(chunk.subarray(0, takenBytes));
      heldBytes = sizeBytes;
      const block = joined();
      [held, heldBytes, chunk] = [[], 0, chunk.subarray(takenBytes)];
      yield block;
    }
    if (chunk.length > 0) held.push(chunk);
    heldBytes += chunk.length;
  }
  if (heldBytes > 0) yield joined();
}
