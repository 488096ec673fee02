import { MiB } from '#core';
import type { Output } from '#mapping';
import type { Entry, Position } from '../items/entry';
import type { Layout } from '../layout';
import { ordinalOfAcknowledgement, type Manifest, type Slice } from './manifest';

export const BULK_BYTES = MiB;
const MOST_BULK_BYTES = 8 * MiB;
export const BULK_ITEMS = 8192;
/** Bounds the batches and dead letters that one bulk gives rise to, and so the time for which it holds the store. */
const BULK_RECORDS = 400;
/** Adding to an open batch costs the store less than a sealed one does. */
const RECORDS_OF_AN_OPEN_BATCH = 0.4;

/** A bulk has a fixed cost for each batch that it adds to, so more destinations must not mean fewer items in it. */
export function bulkBytesFor(destinations: number, storeBytes: number): number {
  return Math.max(BULK_BYTES, Math.min((destinations * MiB) / 4, MOST_BULK_BYTES, storeBytes / 32));
}

/**
 * A bulk's blob is a table, then shared headers, notes and the rows' bytes. For each row the table has four 32-bit numbers:
 * its size, its count of records, and the offset and size of its note.
 */
export const TABLE_ROW_BYTES = 16;

export function entryBytes({ prepared, acknowledgement, notes, content, dead }: Entry): number {
  let bytes = (content?.length ?? 0) + (dead?.details.header?.length ?? 0);
  if (prepared) for (const output of prepared.outputs) bytes += output.data.length;
  if (acknowledgement) bytes += acknowledgement.output.data.length;
  if (notes) for (const note of notes) bytes += note.length;
  return bytes;
}

/** A slice, with the places of its first and last rows in `Rows`. */
interface SliceDraft {
  slice: Slice;
  first: number;
  last: number;
}

/** In the order of arrival. They are kept in columns, since an object for each would keep the garbage collector busy. */
class Rows {
  readonly data: Output['data'][] = [];
  readonly sizes: number[] = [];
  readonly ordinals: number[] = [];
  readonly notes: (string | undefined)[] = [];
  readonly headers: Entry['sharedHeader'][] = [];
  readonly records: number[] = [];
  readonly totals: Output['totals'][] = [];
  /** The place of the next row of the same slice. */
  readonly next: number[] = [];
}

export interface BulkNames {
  id: string;
  route: string;
  intake: string;
  /** Keeps apart the blobs of two attempts at one bulk. */
  attempt: string;
}

export interface Bulk {
  manifest: Manifest;
  payload: Buffer;
  /** The content of its dead letters, which outlives the payload. */
  deadContent?: { blob: string; bytes: Buffer; letters: number };
}

/** Groups entries by destination and key, until it is full. */
export class BulkBuilder {
  private readonly drafts: SliceDraft[] = [];
  private readonly latest: Map<string, SliceDraft>[];
  private readonly spans: number[] = [];
  private readonly dropped: number[] = [];
  private readonly dead: (Manifest['dead'][number] & { content?: Buffer })[] = [];
  private readonly dedupe: Omit<NonNullable<Manifest['dedupe']>, 'forMs'> = { ordinals: [], keys: [] };
  private readonly index: Manifest['index'] = [];
  private members: Manifest['members'];
  private acknowledgements: Manifest['acknowledgements'];
  private items = 0;
  private readonly rows = new Rows();
  private bytes = 0;
  /** The shared headers of its rows. */
  private readonly headers = new Set<string>();
  /** Of what follows the table, as far as it is counted. */
  private contentBytes = 0;
  /** For a bulk of one large entry: the offset of each note and row's bytes, once they are written. */
  private shared?: Map<string | Buffer, number>;
  private records = 0;

  constructor(
    private readonly layouts: Layout[],
    private readonly mostBytes = BULK_BYTES,
  ) {
    this.latest = layouts.map(() => new Map<string, SliceDraft>());
  }

  /** A large entry gets a bulk to itself, in which the rows that have the same bytes share them. */
  takes(entry: Entry): boolean {
    if (
      this.shared ||
      this.bytes >= this.mostBytes ||
      this.items + (this.acknowledgements?.length ?? 0) >= BULK_ITEMS ||
      this.records >= BULK_RECORDS
    )
      return false;
    return this.isBlank || (entry.prepared?.outputs.length ?? 0) < 2 || entryBytes(entry) < BULK_BYTES;
  }

  private get isBlank(): boolean {
    return this.items === 0 && !this.acknowledgements;
  }

  add(entry: Entry): void {
    const { prepared, dead, message } = entry;
    const ordinal = this.items;
    const bytes = entryBytes(entry);
    this.bytes += bytes;
    if (this.isBlank && bytes >= BULK_BYTES) this.shared = new Map();
    if (dead) {
      this.dead.push({ ordinal: prepared && ordinal, message, letter: dead, content: entry.content });
      this.records++;
    }
    if (entry.acknowledgement) {
      const { number, output } = entry.acknowledgement;
      const place = (this.acknowledgements ??= []).push([message, number]) - 1;
      this.addRow(this.draftFor(output, message), output, ordinalOfAcknowledgement(place), undefined);
      this.addHeader(undefined);
    }
    if (!prepared) return;

    this.items++;
    const { spans } = this;
    if (spans[spans.length - 3] === message) (spans[spans.length - 1] as number)++;
    else spans.push(message, entry.n + 1, 1);
    if (entry.member !== undefined) (this.members ??= {})[ordinal] = entry.member;
    if (prepared.dropped) this.dropped.push(ordinal);
    if (prepared.index) for (const [name, value] of prepared.index) this.index.push([ordinal, name, value]);
    if (entry.dedupe && prepared.outputs.length > 0) {
      this.dedupe.ordinals.push(ordinal);
      this.dedupe.keys.push(entry.dedupe);
      if (entry.only) (this.dedupe.only ??= []).push([ordinal, entry.only]);
    }
    this.records += (prepared.index?.length ?? 0) / 20 + (entry.dedupe ? 0.125 : 0);
    for (let at = 0; at < prepared.outputs.length; at++) {
      const output = prepared.outputs[at] as Output;
      this.addRow(this.draftFor(output, message), output, ordinal, entry.notes?.[at]);
      this.addHeader(entry.sharedHeader);
    }
  }

  private addRow(draft: SliceDraft, output: Output, ordinal: number, note: string | undefined): void {
    const { rows } = this;
    const place = rows.data.push(output.data) - 1;
    rows.sizes.push(this.count(output.data));
    rows.ordinals.push(ordinal);
    rows.notes.push(note);
    rows.records.push(output.records ?? 1);
    rows.totals.push(output.totals);
    rows.next.push(place);
    rows.next[draft.last] = place;
    draft.last = place;
    draft.slice.count++;
    draft.slice.last = output.last;
  }

  private addHeader(header: string | undefined): void {
    this.rows.headers.push(header);
    if (header === undefined || this.headers.has(header)) return;
    this.headers.add(header);
    this.bytes += header.length;
  }

  /** Each row's note, with `headerAt` where it has a shared header. The headers are stored in order from `offset`. */
  private storedNotes(offset: number): Rows['notes'] {
    const members = new Map<string | undefined, string>();
    for (const header of this.headers) {
      const size = Buffer.byteLength(header);
      members.set(header, `"headerAt":[${offset},${size}]`);
      offset += size;
      this.contentBytes += size;
    }
    return this.rows.notes.map((own, place) => {
      const member = members.get(this.rows.headers[place]);
      const note = member ? `{${member}${own ? `,${own.slice(1)}` : '}'}` : own;
      if (note) this.count(note);
      return note;
    });
  }

  /** Gives its size. */
  private count(content: string | Buffer): number {
    const bytes = Buffer.byteLength(content);
    if (!this.shared?.has(content)) this.contentBytes += bytes;
    this.shared?.set(content, -1);
    return bytes;
  }

  private draftFor(output: Output, place: number): SliceDraft {
    const { destination, key, envelope, params, expect } = output;
    const { batch, reply } = this.layouts[destination] as Layout;
    if (!batch) this.records += reply ? 1 : 0;
    else
      this.records += Math.max(
        1 / (expect ?? Infinity),
        1 / (batch.count ?? Infinity),
        output.data.length / (batch.bytes ?? Infinity),
      );

    const message = batch?.message ? place : undefined;
    const latest = this.latest[destination] as Map<string, SliceDraft>;
    let draft = latest.get(key);
    const slice = draft?.slice;
    const joins = slice && !slice.last && slice.envelope === envelope && slice.params === params;
    if (draft && joins && slice.message === message && slice.expect === expect) return draft;

    draft = {
      slice: { layout: destination, key, envelope, params, message, expect, row: 0, count: 0, offset: 0 },
      first: this.rows.data.length,
      last: this.rows.data.length,
    };
    latest.set(key, draft);
    this.drafts.push(draft);
    this.records += batch && !batch.message ? RECORDS_OF_AN_OPEN_BATCH : 1;
    return draft;
  }

  build(names: BulkNames, span: { from: Position; to: Position }, dedupeMs = 0): Bulk {
    const { id, route, intake, attempt } = names;
    const deadContent = this.packDeadContent(`${id}!${attempt}`);
    const manifest: Manifest = {
      id,
      route,
      intake,
      ...span,
      blob: this.rows.data.length > 0 ? `${id}~${attempt}` : undefined,
      requests: false,
      spans: this.spans,
      newItems: this.items,
      layouts: this.layouts,
      slices: this.drafts.map((draft) => draft.slice),
      sizes: [],
      ordinals: [],
      dropped: this.dropped,
      dead: this.dead.map(({ ordinal, message, letter }) => ({ ordinal, message, letter })),
      dedupe: this.dedupe.keys.length > 0 ? { forMs: dedupeMs, ...this.dedupe } : undefined,
      index: this.index,
      members: this.members,
      acknowledgements: this.acknowledgements,
    };
    return { manifest, payload: this.packRows(manifest), deadContent };
  }

  /** Puts the slices one after the other. Gives the place in `Rows` of each row of the bulk. */
  private placeRows(): number[] {
    const order: number[] = [];
    for (const { slice, first } of this.drafts) {
      slice.row = order.length;
      for (let place = first; order.length < slice.row + slice.count; place = this.rows.next[place] as number)
        order.push(place);
    }
    return order;
  }

  private packRows(manifest: Manifest): Buffer {
    const { rows } = this;
    const order = this.placeRows();
    const tableBytes = order.length * TABLE_ROW_BYTES;
    const notes = this.storedNotes(tableBytes);
    const payload = Buffer.allocUnsafe(tableBytes + this.contentBytes);
    const table = new DataView(payload.buffer, payload.byteOffset, tableBytes);
    let end = tableBytes;
    for (const header of this.headers) end += payload.write(header, end);
    const put = (content: string | Buffer, size: number): number => {
      const known = this.shared?.get(content) ?? -1;
      if (known >= 0) return known;
      if (typeof content !== 'string') payload.set(content, end);
      // Text with a byte for each character is ASCII, which needs no encoding.
      else payload.write(content, end, size, size === content.length ? 'latin1' : 'utf8');
      this.shared?.set(content, end);
      return (end += size) - size;
    };
    order.forEach((place, row) => {
      const note = notes[place];
      const size = note ? Buffer.byteLength(note) : 0;
      table.setUint32(row * TABLE_ROW_BYTES + 8, note ? put(note, size) : end, true);
      table.setUint32(row * TABLE_ROW_BYTES + 12, size, true);
    });

    for (const { slice } of this.drafts) {
      for (let row = slice.row; row < slice.row + slice.count; row++) {
        const place = order[row] as number;
        const size = rows.sizes[place] as number;
        const records = rows.records[place] as number;
        const totals = rows.totals[place];
        const offset = put(rows.data[place] as Output['data'], size);
        if (row === slice.row) slice.offset = offset;
        table.setUint32(row * TABLE_ROW_BYTES, size, true);
        table.setUint32(row * TABLE_ROW_BYTES + 4, records, true);
        manifest.sizes.push(size);
        manifest.ordinals.push(rows.ordinals[place] as number);
        if (records !== 1) (manifest.records ??= new Array<number>(order.length).fill(1))[row] = records;
        if (totals) (manifest.totals ??= new Array<null>(order.length).fill(null))[row] = totals;
      }
    }
    return payload;
  }

  private packDeadContent(blob: string): Bulk['deadContent'] {
    const contents: Buffer[] = [];
    let offset = 0;
    for (const { letter, content } of this.dead) {
      if (!content) continue;
      letter.details.content = [blob, offset, content.length];
      contents.push(content);
      offset += content.length;
    }
    return contents.length > 0 ? { blob, bytes: Buffer.concat(contents), letters: contents.length } : undefined;
  }
}
