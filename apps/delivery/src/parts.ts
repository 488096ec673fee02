import {
  allRanges,
  deliveryId,
  headOfRows,
  readTable,
  rowsByBlob,
  type BatchHead,
  type BlobReader,
  type Layout,
  type TableRow,
} from '#batching';
import { batchDraft, type BatchDraft, type Claimed } from '#store';

// The batches that replace one which cannot be sent as it is. Each takes its own references to the rows.

async function partOf(
  blobReader: BlobReader,
  whole: BatchHead,
  id: string,
  first: number,
  rows: TableRow[],
): Promise<BatchHead> {
  return {
    ...(await headOfRows(blobReader, whole, rows)),
    id,
    members: whole.members?.slice(first, first + rows.length),
    parent: { id: whole.id, first },
  };
}

function draftOf(head: BatchHead, layout: Layout): BatchDraft {
  return { ...batchDraft(head, layout.ordered), retains: rowsByBlob(head.ranges) };
}

/** Each half is a batch in its own right, with a new id, number and control numbers. */
export async function halvesOf(
  blobReader: BlobReader,
  { head, stored }: Claimed,
  layout: Layout,
): Promise<BatchDraft[]> {
  const rows = await readTable(blobReader, await allRanges(blobReader, head));
  const middle = Math.ceil(rows.length / 2);
  const half = async (letter: string, first: number, end: number) => {
    const part = await partOf(blobReader, head, head.id + letter, first, rows.slice(first, end));
    return { ...draftOf({ ...part, reason: 'isolate' }, layout), family: stored.family ?? head.id };
  };
  return Promise.all([half('a', 0, middle), half('b', middle, rows.length)]);
}

/** The `count` items at `place` of a run, and those after them. They keep their ids and numbers, as some may have been sent. */
export async function restOfRun(
  blobReader: BlobReader,
  { head, stored }: Claimed,
  layout: Layout,
  place: number,
  holdOrRetry: Pick<BatchDraft, 'held' | 'event' | 'delayMs' | 'failures'>,
  count = 1,
): Promise<BatchDraft[]> {
  const rows = await readTable(blobReader, await allRanges(blobReader, head), place);
  const run = head.run ?? { id: head.id, first: 0 };
  const part = async (id: string, first: number, own: TableRow[]): Promise<BatchDraft> => ({
    ...draftOf(
      { ...(await partOf(blobReader, head, id, first, own)), run: { id: run.id, first: run.first + first } },
      layout,
    ),
    seq: stored.seq + first,
    control: stored.control === undefined ? undefined : stored.control + first,
    attempts: stored.attempts,
  });
  const id = count === 1 ? deliveryId(head, place) : `${run.id}t${run.first + place}n${count}`;
  const parts = [{ ...(await part(id, place, rows.slice(0, count))), ...holdOrRetry }];
  const next = place + count;
  if (rows.length > count) parts.push(await part(`${run.id}t${run.first + next}`, next, rows.slice(count)));
  return parts;
}
