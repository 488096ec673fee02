/** The same bytes in blocks of exactly `sizeBytes`, and then what is left. */
export async function* inBlocks(
  content: Buffer | AsyncIterable<Buffer> | Iterable<Buffer>,
  sizeBytes: number,
): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let filledBytes = 0;
  const block = () => (pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces));
  for await (const chunk of Buffer.isBuffer(content) ? [content] : content) {
    for (let at = 0; at < chunk.length;) {
      const piece = chunk.subarray(at, at + sizeBytes - filledBytes);
      pieces.push(piece);
      at += piece.length;
      if ((filledBytes += piece.length) < sizeBytes) continue;
      yield block();
      [pieces, filledBytes] = [[], 0];
    }
  }
  if (filledBytes > 0) yield block();
}
