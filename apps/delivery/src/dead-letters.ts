import { randomUUID } from 'node:crypto';
import {
  boundedError,
  causeOf,
  readEach,
  readNotes,
  rowsByBlob,
  settingsHash,
  type BatchHead,
  type DeadLetter,
  type Layout,
  type Note,
  type Pointer,
  type TableRow,
} from '#batching';
import type { Route } from '#config';
import { KiB, Mutex } from '#core';
import type { Claimed, Origin, RouteStore, Settlement } from '#store';
import { rowsToGiveUp, type RowToGiveUp } from './lost-rows';

const LARGE_BYTES = 256 * KiB;

type Letters = Pick<Settlement, 'letters' | 'deadContent' | 'retains'>;

/** A large item may die for many destinations at once. Its letters are made one at a time in a process. */
const largeLetters = new Mutex();

export interface DeadItem {
  /** The item's place in its batch. */
  place: number;
  error: string;
}

function passesOn({ read, to }: Route, { write, destination }: Layout): boolean {
  return read.format === 'raw' && write.format === 'raw' && !to.find(({ name }) => name === destination)?.map;
}

/** Dead letters for items of a sealed batch, in order. Small contents are copied, so that they do not pin whole bulks. */
export async function lettersOf(
  store: RouteStore,
  { head }: Claimed,
  layout: Layout,
  deadItems: DeadItem[],
): Promise<Letters> {
  const first = (deadItems[0] as DeadItem).place;
  const table = await rowsToGiveUp(store.payloads, head, first, (deadItems.at(-1) as DeadItem).place + 1 - first);
  const rows = deadItems.map(({ place }) => table[place - first] as RowToGiveUp);
  const make = () => lettersOfRows(store, head, layout, deadItems, rows);
  return rows.every(({ noteBytes }) => noteBytes < LARGE_BYTES) ? make() : largeLetters.run(make);
}

async function lettersOfRows(
  { payloads, origins, route }: RouteStore,
  head: BatchHead,
  layout: Layout,
  deadItems: DeadItem[],
  rows: RowToGiveUp[],
): Promise<Letters> {
  const source = layout.source ?? (passesOn(route, layout) ? 'message' : undefined);
  // A raw message may be of any size, so its letter points into the bulk, as does that of any large row.
  const staysInPlace = (row: TableRow) => source === 'message' || row.bytes >= LARGE_BYTES;
  const kept = rows.filter(({ isLost }) => !isLost);
  const copied = kept.filter((row) => !staysInPlace(row));
  const [found, notes, outputs] = await Promise.all([
    origins.of(rows),
    readNotes(payloads, kept).then((read) => new Map(kept.map((row, at) => [row, read[at]]))),
    readEach(payloads, copied).then((read) => new Map(copied.map((row, at) => [row, read[at]]))),
  ]);

  const blob = `${head.id}!${randomUUID().slice(0, 8)}`;
  const [contents, inPlace] = [[] as Buffer[], [] as string[]];
  let offset = 0;
  function keep(row: RowToGiveUp, { item }: Note): Pointer {
    const bytes = item === undefined ? outputs.get(row) : Buffer.from(item);
    if (!bytes) return (inPlace.push(row.blob), [row.blob, row.offset, row.bytes]);
    contents.push(bytes);
    return [blob, (offset += bytes.length) - bytes.length, bytes.length];
  }

  const letters = deadItems.map((deadItem, at): DeadLetter => {
    const [row, { id, message, original, index }] = [rows[at] as RowToGiveUp, found[at] as Origin];
    const note = notes.get(row) ?? {};
    const content = row.isLost ? undefined : keep(row, note);
    const error = row.isLost ? `${deadItem.error}, and its content is missing from the spill` : deadItem.error;
    const form = note.isOutput || !source ? 'output' : source;
    const { destination, key, envelope, params } = head;
    const facts = { destination, key, envelope, params, records: row.records, totals: note.totals };
    const several = route.to.length > 1;
    const text = several ? `to ${head.destination}: ${error}` : error;
    return {
      id,
      cause: causeOf('deliver', text),
      destinations: several ? [head.destination] : undefined,
      details: {
        stage: 'deliver',
        error: boundedError(text),
        form,
        rendering: form === 'output' ? { ...facts, settings: settingsHash(layout) } : undefined,
        message: { ...message, headers: note.headers ?? message.headers },
        content,
        meta: note.meta,
        header: note.header,
        batch: head.id,
        dedupe: note.dedupe,
        original,
        index,
      },
    };
  });
  const attach: Buffer[] = [];
  const upload =
    contents.length > 0 && (await payloads.place(blob, Buffer.concat(contents), contents.length, attach, false));
  return { letters, retains: rowsByBlob(inPlace), deadContent: upload ? { upload, bytes: attach[0] } : undefined };
}
