// The acknowledgements that a message got. They lie in its last bulks, after its items.

import { ordinalOfAcknowledgement } from '#batching';
import { bulkId } from '#core';
import type { ItemInBulk, Reading } from './item-history';
import type { TraceReader } from './trace-reader';

export interface SentAcknowledgement extends ItemInBulk {
  /** Counts from 1, over all readings of its message. */
  number: number;
}

/** In order. Those in purged bulks are left out. */
export async function acknowledgementsOf(
  traces: TraceReader,
  { view, place }: Reading,
): Promise<SentAcknowledgement[]> {
  if (!view || !traces.admin.route.to.some(({ acknowledges }) => acknowledges)) return [];
  const starts = (await traces.starts.get(view.id)).slice(0, view.intake.committed);
  const byBulk: SentAcknowledgement[][] = [];
  for (let at = starts.findLastIndex(({ message }) => message <= place); at >= 0; at--) {
    const bulk = await traces.bulks.get(bulkId(traces.admin.route.name, view.id, at));
    if (!bulk) break;
    const own = bulk.contents.acknowledgements?.flatMap(([message, number], nth) =>
      message === place ? { bulk, ordinal: ordinalOfAcknowledgement(nth), number } : [],
    );
    byBulk.push(own ?? []);
    if (bulk.contents.from.message < place || !bulk.contents.from.acknowledged) break;
  }
  return byBulk.reverse().flat();
}
