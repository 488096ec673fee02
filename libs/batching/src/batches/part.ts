import { readNotes, type BlobReader, type TableRow } from '../output/contents';
import { addTotals, zeroTotals, type BatchHead } from './batch';
import { bytesOfRows, rangesOfRows } from './ranges';

/** A batch like `whole`, of some of its rows. Its totals are added up from their notes. */
export async function headOfRows(blobReader: BlobReader, whole: BatchHead, rows: TableRow[]): Promise<BatchHead> {
  const names = Object.keys(whole.totals);
  const notes = names.length > 0 ? await readNotes(blobReader, rows) : [];
  return {
    ...whole,
    count: rows.length,
    bytes: bytesOfRows(rows),
    records: rows.reduce((sum, { records }) => sum + records, 0),
    totals: notes.reduce((sums, note) => addTotals(sums, note.totals), zeroTotals(names)),
    ranges: rangesOfRows(rows),
    pages: 0,
  };
}
