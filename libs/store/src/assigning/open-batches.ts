import { slotOf, type OpenBatch, type Range, type Reason } from '#batching';

/** An open batch as it is stored: the fields that all have, and then the optional ones. */
type EncodedBatch = [
  id: string,
  destination: string,
  layout: string,
  key: string,
  count: number,
  bytes: number,
  records: number,
  openedMs: number,
  ranges: Range[],
  ordered: 0 | 1,
  limit: number | null,
  dueAfterMs: number | null,
  dueBy: Reason | null,
  rest?: Partial<OpenBatch>,
];

export function encodeOpenBatch(batch: OpenBatch): string {
  const { id, destination, layout, key, count, bytes, records, openedMs, ranges, ordered, limit, deadline } = batch;
  const { envelope, params, totals, pages, members, message, whole, expect } = batch;
  const dueAfterMs = deadline ? deadline.atMs - openedMs : null;
  const entry: EncodedBatch = [
    id,
    destination,
    layout,
    key,
    count,
    bytes,
    records,
    openedMs,
    ranges,
    ordered ? 1 : 0,
    limit ?? null,
    dueAfterMs,
    deadline?.reason ?? null,
  ];
  const hasRest = (envelope ?? params ?? members ?? message ?? expect) !== undefined || pages > 0 || whole;
  if (hasRest || Object.keys(totals).length > 0)
    entry[13] = { envelope, params, totals, pages, members, message, whole, expect };
  return JSON.stringify(entry);
}

/** One that was stored in format 1, and has not changed since, is an object. */
export function decodeOpenBatch(text: string): OpenBatch {
  const entry = JSON.parse(text) as EncodedBatch | OpenBatch;
  if (!Array.isArray(entry)) return entry;
  const rest = entry[13];
  return {
    id: entry[0],
    destination: entry[1],
    layout: entry[2],
    key: entry[3],
    envelope: rest?.envelope,
    params: rest?.params,
    count: entry[4],
    bytes: entry[5],
    records: entry[6],
    totals: rest?.totals ?? {},
    openedMs: entry[7],
    ranges: entry[8],
    pages: rest?.pages ?? 0,
    members: rest?.members,
    ordered: entry[9] === 1,
    slot: slotOf(entry[1], entry[3], rest?.message),
    message: rest?.message,
    whole: rest?.whole ?? false,
    limit: entry[10] ?? undefined,
    expect: rest?.expect,
    deadline: entry[12] ? { atMs: entry[7] + (entry[11] as number), reason: entry[12] } : undefined,
  };
}
