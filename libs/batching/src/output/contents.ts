import { andThen, MiB, type Eventually } from '#core';
import type { BatchFacts, Writer } from '#formats';
import type { BatchHead } from '../batches/batch';
import { appendRange, rangesOfRows, type Range, type Row } from '../batches/ranges';
import { TABLE_ROW_BYTES } from '../bulks/bulk';
import type { Note } from '../items/entry';

/** How much of a batch is fetched at a time. */
const CHUNK_BYTES = MiB;
const CHUNK_RANGES = 256;

/** Where batches' contents are kept. Every read gives all the bytes that were asked for, or fails. */
export interface BlobReader {
  read(blob: string, offset: number, bytes: number): Promise<Buffer>;
  stream(blob: string, offset: number, bytes: number): AsyncIterable<Buffer>;
  /** The ranges in `count` of a batch's pages, from page `first`. */
  pages(batchId: string, first: number, count: number): Promise<Range[]>;
}

export interface TableRow extends Row {
  records: number;
  noteOffset: number;
  noteBytes: number;
}

/** A batch's ranges, a few at a time. */
async function* chunksOf(blobReader: BlobReader, head: BatchHead): AsyncIterable<Range[]> {
  const pagesAtOnce = 8;
  let chunk: Range[] = [];
  let bytes = 0;
  for (let page = 0; page < head.pages + pagesAtOnce; page += pagesAtOnce) {
    for (const range of page < head.pages ? await blobReader.pages(head.id, page, pagesAtOnce) : head.ranges) {
      if (chunk.length > 0 && (bytes + range[4] > CHUNK_BYTES || chunk.length === CHUNK_RANGES)) {
        yield chunk;
        [chunk, bytes] = [[], 0];
      }
      chunk.push(range);
      bytes += range[4];
    }
  }
  if (chunk.length > 0) yield chunk;
}

export async function allRanges(blobReader: BlobReader, head: BatchHead): Promise<Range[]> {
  return head.pages > 0 ? [...(await blobReader.pages(head.id, 0, head.pages)), ...head.ranges] : head.ranges;
}

/** The rows of the ranges from item `first` on, `most` at most. */
export async function readTable(
  blobReader: BlobReader,
  ranges: Range[],
  first = 0,
  most = Infinity,
): Promise<TableRow[]> {
  const reads: Promise<TableRow[]>[] = [];
  let place = 0;
  for (const range of ranges) {
    const [from, to] = [Math.max(0, first - place), Math.min(range[2], first + most - place)];
    if (from < to) reads.push(readRows(blobReader, range, from, to));
    place += range[2];
  }
  return (await Promise.all(reads)).flat();
}

async function readRows(blobReader: BlobReader, range: Range, from: number, to: number): Promise<TableRow[]> {
  const [blob, firstRow, count, start, allBytes] = range;
  const table = await blobReader.read(blob, firstRow * TABLE_ROW_BYTES, to * TABLE_ROW_BYTES);
  const rows: TableRow[] = [];
  for (let at = 0, offset = start; at < to; at++) {
    const field = (place: number) => table.readUInt32LE(at * TABLE_ROW_BYTES + 4 * place);
    // A streamed file is written before its size is known, and may be too large for the table.
    const bytes = count === 1 ? allBytes : field(0);
    if (at >= from) {
      rows.push({
        blob,
        row: firstRow + at,
        offset,
        bytes,
        records: field(1),
        noteOffset: field(2),
        noteBytes: field(3),
      });
    }
    offset += bytes;
  }
  return rows;
}

/** The bytes of each row, in as few reads as there are gaps between them. */
export async function readEach(blobReader: BlobReader, rows: readonly Row[]): Promise<Buffer[]> {
  const ranges = rangesOfRows(rows);
  const pieces = await Promise.all(ranges.map(([blob, , , offset, bytes]) => blobReader.read(blob, offset, bytes)));
  const each: Buffer[] = [];
  ranges.forEach(([, , count, start], at) => {
    for (let left = count; left > 0; left--) {
      const { offset, bytes } = rows[each.length] as Row;
      each.push((pieces[at] as Buffer).subarray(offset - start, offset - start + bytes));
    }
  });
  return each;
}

export async function readNotes(blobReader: BlobReader, rows: readonly TableRow[]): Promise<Note[]> {
  const texts = await readEach(
    blobReader,
    rows.map((row) => ({ ...row, offset: row.noteOffset, bytes: row.noteBytes })),
  );
  const headers = new Map<string, Promise<string>>();
  return Promise.all(
    texts.map(async (text, at) => {
      const { headerAt, ...note } = text.length > 0 ? (JSON.parse(text.toString()) as Note) : ({} as Note);
      if (!headerAt) return note;
      const { blob } = rows[at] as TableRow;
      const key = `${blob} ${headerAt[0]}`;
      if (!headers.has(key)) headers.set(key, blobReader.read(blob, ...headerAt).then(String));
      return { ...note, header: await headers.get(key) };
    }),
  );
}

const needsSizes = (writer: Writer): boolean => writer.separator !== undefined || writer.stamp !== undefined;

/** Puts separators between the items, and numbers them. Each piece has so many items, and `before` precede them all. */
function joinItems(writer: Writer, pieces: Buffer[], counts: number[], sizes: number[], before: number): Buffer {
  const { separator } = writer;
  const joined = Buffer.allocUnsafe(sizes.reduce((sum, bytes) => sum + bytes + (separator?.length ?? 0), 0));
  let end = 0;
  let place = 0;
  pieces.forEach((piece, at) => {
    for (let offset = 0, last = place + (counts[at] as number); place < last; place++) {
      const bytes = sizes[place] as number;
      if (separator && before + place > 0) end += separator.copy(joined, end);
      piece.copy(joined, end, offset, (offset += bytes));
      writer.stamp?.(joined.subarray(end, end + bytes), before + place + 1);
      end += bytes;
    }
  });
  return joined.subarray(0, end);
}

/** The bytes of each range and, if the writer needs them, the size of each item. */
function readPieces(
  blobReader: BlobReader,
  writer: Writer,
  ranges: Range[],
): Promise<[Buffer[], number[] | undefined]> {
  return Promise.all([
    Promise.all(ranges.map(([blob, , , offset, bytes]) => blobReader.read(blob, offset, bytes))),
    needsSizes(writer) ? readTable(blobReader, ranges).then((rows) => rows.map(({ bytes }) => bytes)) : undefined,
  ]);
}

/** The bytes between header and trailer of ranges that fit in memory. `before` items of the batch precede them. */
async function readItems(blobReader: BlobReader, writer: Writer, ranges: Range[], before: number): Promise<Buffer[]> {
  const [pieces, sizes] = await readPieces(blobReader, writer, ranges);
  if (!sizes) return pieces;
  const counts = ranges.map(([, , count]) => count);
  return [joinItems(writer, pieces, counts, sizes, before)];
}

export interface Content {
  sizeBytes: number;
  body: Buffer | (() => AsyncIterable<Buffer>);
}

function framed(writer: Writer, facts: BatchFacts, items: Buffer): Eventually<Content> {
  return andThen(writer.frame(facts), ({ header, trailer }) => {
    const body = header.length + trailer.length > 0 ? Buffer.concat([header, items, trailer]) : items;
    return { sizeBytes: body.length, body };
  });
}

/** An item that is delivered by itself, before any compression. */
export function framedItem(writer: Writer, facts: BatchFacts, content: Buffer): Eventually<Content> {
  // Other destinations may have read the same bytes.
  const own = writer.stamp ? Buffer.from(content) : content;
  writer.stamp?.(own, 1);
  return framed(writer, facts, own);
}

/** Fetches small batches together. Gives a function that makes what `outputOf` would of the batch at a place in `heads`. */
export async function readSmallBatches(
  blobReader: BlobReader,
  writer: Writer,
  heads: readonly BatchHead[],
): Promise<(at: number, facts: BatchFacts) => Eventually<Content>> {
  const ranges: Range[] = [];
  const [offsets, places] = [[0], [0]];
  for (const [at, head] of heads.entries()) {
    for (const range of head.ranges) appendRange(ranges, [...range]);
    offsets.push((offsets[at] as number) + head.bytes);
    places.push((places[at] as number) + head.count);
  }
  const [pieces, sizes] = await readPieces(blobReader, writer, ranges);
  const all = Buffer.concat(pieces);
  return (at, facts) => {
    const items = all.subarray(offsets[at], offsets[at + 1]);
    const own = sizes?.slice(places[at], places[at + 1]);
    return framed(writer, facts, own ? joinItems(writer, [items], [own.length], own, 0) : items);
  };
}

/** A batch as its receiver gets it, before any compression: whole if it is small, and otherwise as a stream. */
export async function outputOf(
  blobReader: BlobReader,
  writer: Writer,
  head: BatchHead,
  facts: BatchFacts,
): Promise<Content> {
  const frame = await writer.frame(facts);
  const { header, trailer } = frame;
  const sizeBytes = sizeOfOutput(writer, head, frame);
  if (head.pages === 0 && head.bytes <= CHUNK_BYTES) {
    const pieces = [header, ...(await readItems(blobReader, writer, head.ranges, 0)), trailer].filter(
      ({ length }) => length,
    );
    return { sizeBytes, body: pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces) };
  }

  async function* body(): AsyncIterable<Buffer> {
    if (header.length > 0) yield header;
    let before = 0;
    for await (const chunk of chunksOf(blobReader, head)) {
      const [blob, , count, offset, bytes] = chunk[0] as Range;
      if (count === 1 && bytes > CHUNK_BYTES && !writer.stamp) {
        if (writer.separator && before > 0) yield writer.separator;
        yield* blobReader.stream(blob, offset, bytes);
      } else {
        const pieces = await readItems(blobReader, writer, chunk, before);
        yield pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
      }
      for (const range of chunk) before += range[2];
    }
    if (trailer.length > 0) yield trailer;
  }
  return { sizeBytes, body };
}

export function sizeOfOutput(
  { separator }: Writer,
  { bytes, count }: BatchHead,
  { header, trailer }: Awaited<ReturnType<Writer['frame']>>,
): number {
  return header.length + bytes + (separator?.length ?? 0) * (count - 1) + trailer.length;
}
