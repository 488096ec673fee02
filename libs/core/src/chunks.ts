/** Joins chunks with at most one copy. `buffer` of node:stream/consumers makes two, by way of a Blob. */
export async function whole(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const chunk of chunks) pieces.push(chunk);
  return pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
}
