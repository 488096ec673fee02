import type { Writer } from '#formats';
import { addTotals, grow, zeroTotals, type RequestItem, type OpenBatch } from '../batches/batch';
import { rangesOfRows, rowsOfRanges, type Row } from '../batches/ranges';

/** An item of a request that will never be sent. */
export interface Cancellation {
  destination: string;
  request: string;
  row: Row;
}

/** Takes the items of these requests out of an open batch, and gives them. */
export function withdraw(batch: OpenBatch, requests: ReadonlySet<string>): Cancellation[] {
  const { members, destination } = batch;
  if (!members?.some(([request]) => requests.has(request))) return [];
  const stays = members.map(([request]) => !requests.has(request));
  const rows = rowsOfRanges(
    batch.ranges,
    members.map(([, , bytes]) => bytes),
  );

  batch.ranges = rangesOfRows(rows.filter((_, at) => stays[at]));
  batch.members = members.filter((_, at) => stays[at]);
  Object.assign(batch, { count: 0, bytes: 0, records: 0, totals: zeroTotals(Object.keys(batch.totals)) });
  for (const [, , bytes, records, totals] of batch.members)
    grow(batch, bytes, records, addTotals(batch.totals, totals));
  return members.flatMap(([request], at) => (stays[at] ? [] : { destination, request, row: rows[at] as Row }));
}

/** Positive and negative amounts offset each other, so a total can grow when a request is cancelled. */
export function fitsAfterCancellations(
  writer: Writer,
  { members = [], count, records }: OpenBatch,
  joining: RequestItem,
): boolean {
  if (!writer.fits) return true;
  const shares = [...members, joining].flatMap(([, , , , totals]) => Object.entries(totals ?? {}));
  if (!shares.some(([, share]) => share.startsWith('-'))) return true;
  return [true, false].every((negative) => {
    const alike = shares.filter(([, share]) => share.startsWith('-') === negative);
    const totals = alike.reduce((sums, [name, share]) => addTotals(sums, { [name]: share }), {});
    return writer.fits?.({ count, records, totals });
  });
}
