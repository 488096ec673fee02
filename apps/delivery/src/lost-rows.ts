import { allRanges, readTable, type BatchHead, type BlobReader, type Range, type TableRow } from '#batching';
import { FileGoneError } from '#connectors';

/** Of a row that `isLost`, nothing is known but its place. */
export type RowToGiveUp = TableRow & { isLost?: true };

async function rowsOfRange(blobReader: BlobReader, range: Range, from: number, to: number): Promise<RowToGiveUp[]> {
  const [blob, firstRow, , offset, bytes] = range;
  try {
    const [rows] = await Promise.all([
      readTable(blobReader, [range], from, to - from),
      blobReader.read(blob, offset + bytes - 1, 1),
    ]);
    return rows;
  } catch (error) {
    if (!(error instanceof FileGoneError)) throw error;
    const lost = { blob, offset, records: 1, noteOffset: 0, noteBytes: 0, isLost: true } as const;
    return Array.from({ length: to - from }, (_, at) => ({
      ...lost,
      row: firstRow + from + at,
      bytes: from + at ? 0 : bytes,
    }));
  }
}

/** Like `readTable`, for items that become dead letters. It works even if the spill has lost their blob. */
export async function rowsToGiveUp(
  blobReader: BlobReader,
  head: BatchHead,
  first: number,
  most: number,
): Promise<RowToGiveUp[]> {
  const reads: Promise<RowToGiveUp[]>[] = [];
  let place = 0;
  for (const range of await allRanges(blobReader, head)) {
    const [from, to] = [Math.max(0, first - place), Math.min(range[2], first + most - place)];
    if (from < to) reads.push(rowsOfRange(blobReader, range, from, to));
    place += range[2];
  }
  return (await Promise.all(reads)).flat();
}
