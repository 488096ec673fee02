import { successorOf } from '#config';
import { MessageError } from '#core';
import { settingsHash, type Layout } from '../layout';
import type { Entry, Incoming, Note } from './entry';
import type { RouteRules } from './route-rules';

/** The entry for a dead letter that holds only an item's rendered bytes, and is tried again without a correction. */
export function renderedEntry({ route, layouts, keepsNotes }: RouteRules, incoming: Incoming, data: Buffer): Entry {
  const { rendering, dedupe, header } = incoming.retried ?? {};
  if (!rendering) throw new MessageError('only its rendered output was kept, so it has to be corrected');
  const { destination: former, settings, ...facts } = rendering;
  const name = successorOf(route, former);
  const destination = layouts.findIndex((layout) => layout.destination === name);
  if (destination < 0 || settingsHash(layouts[destination] as Layout) !== settings) {
    throw new MessageError(
      `only its rendered output was kept, and ${name} is gone or writes otherwise now, so it has to be corrected`,
    );
  }
  const note: Note = { dedupe, header, totals: facts.totals, isOutput: true };
  return {
    message: incoming.place,
    n: 0,
    prepared: { dropped: false, outputs: [{ ...facts, destination, data, verbatim: false }] },
    notes: keepsNotes ? [JSON.stringify(note)] : undefined,
    dedupe,
    only: incoming.only,
  };
}
