import { randomUUID } from 'node:crypto';
import {
  allRanges,
  boundedError,
  causeOf,
  readEach,
  readNotes,
  readTable,
  rowsByBlob,
  settingsHash,
  type DeadLetter,
  type Layout,
  type Note,
  type Pointer,
  type TableRow,
} from '#batching';
import type { Route } from '#config';
import type { Claimed, Origin, RouteStore, Settlement } from '#store';

export interface Death {
  /** The item's place in its batch. */
  place: number;
  error: string;
}

function passesOn({ read, to }: Route, { write, destination }: Layout): boolean {
  return read.format === 'raw' && write.format === 'raw' && !to.find(({ name }) => name === destination)?.map;
}

/** Dead letters for items of a sealed batch, in order. Their content is copied, so that they do not pin whole bulks. */
export async function lettersOf(
  { payloads, origins, route }: RouteStore,
  { head }: Claimed,
  layout: Layout,
  deaths: Death[],
): Promise<Pick<Settlement, 'letters' | 'deadContent' | 'retains'>> {
  const first = (deaths[0] as Death).place;
  const table = await readTable(
    payloads,
    await allRanges(payloads, head),
    first,
    (deaths.at(-1) as Death).place + 1 - first,
  );
  const rows = deaths.map(({ place }) => table[place - first] as TableRow);
  // A raw message may be of any size, so its letter points into the bulk.
  const source = layout.source ?? (passesOn(route, layout) ? 'message' : undefined);
  const inPlace = source === 'message';
  const [found, notes, outputs] = await Promise.all([
    origins.of(rows),
    readNotes(payloads, rows),
    inPlace ? [] : readEach(payloads, rows),
  ]);

  const blob = `${head.id}!${randomUUID().slice(0, 8)}`;
  const contents: Buffer[] = [];
  let offset = 0;
  const letters = deaths.map(({ error }, at): DeadLetter => {
    const [row, { id, message, original }, note] = [rows[at] as TableRow, found[at] as Origin, notes[at] as Note];
    let content: Pointer = [row.blob, row.offset, row.bytes];
    if (!inPlace) {
      const bytes = note.item === undefined ? (outputs[at] as Buffer) : Buffer.from(note.item);
      content = [blob, offset, bytes.length];
      contents.push(bytes);
      offset += bytes.length;
    }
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
        batch: head.id,
        dedupe: note.dedupe,
        original,
      },
    };
  });
  return inPlace
    ? { letters, retains: rowsByBlob(rows.map((row) => row.blob)) }
    : { letters, deadContent: { blob, bytes: Buffer.concat(contents), letters: letters.length } };
}
