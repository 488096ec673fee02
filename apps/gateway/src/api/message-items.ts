// A message's items with their states. The cursor is `d<n>` among the dead ones, and then `i<n>` among the others.

import { indexOfItem, shownIndex } from '#batching';
import {
  cursorParts,
  countItemLetters,
  deadItemsOf,
  finalLetter,
  itemsOf,
  readingsOf,
  readMessage,
  Refusal,
  type DeadItem,
  type ItemInBulk,
  type Paging,
  type TraceReader,
} from '#store';
import { fateOf, historyOf, indexView } from './item-trace';
import type { MessageItem, MessageItemPage } from './schemas';

/** A page ends early once it has passed over this many items that were listed as dead. */
const MOST_PASSED = 3000;
const PASSED_AT_ONCE = 500;
/** The item's own trace has any more. */
const MOST_PARTS = 100;

type NamedItem = ItemInBulk & { id: string };

function deadView({ letter: { id, details }, discarded }: DeadItem): MessageItem {
  return { id, state: 'dead', index: indexView(details.index ?? []), error: details.error, discarded };
}

async function itemView(traces: TraceReader, { id, bulk, ordinal }: NamedItem): Promise<MessageItem> {
  const history = await historyOf(traces, id, await traces.deaths.get(id));
  // A correction may have changed its values.
  const last = history.passages.at(-1) ?? { bulk, ordinal };
  const index = indexView(shownIndex(indexOfItem(last.bulk.contents.index, last.ordinal)));
  try {
    const { state, duplicate, discarded } = fateOf(id, history);
    return { id, state, index, duplicate, discarded };
  } catch (error) {
    if (error instanceof Refusal) return { id, state: 'purged', index };
    throw error;
  }
}

/** An item, unless it is listed as dead, and then the further ones that a correction has split it into. */
async function livingParts(traces: TraceReader, item: ItemInBulk): Promise<NamedItem[]> {
  const { id } = traces.origin(item.bulk, item.ordinal);
  const deaths = await traces.deaths.get(id);
  const own = finalLetter(deaths) ? [] : [{ ...item, id }];
  const corrections = deaths.mends.filter(({ action }) => action === 'corrected');
  if (corrections.length === 0) return own;
  const { entries } = await itemsOf(traces, await readingsOf(traces, id, { mends: corrections }), 1, MOST_PARTS);
  return [...own, ...(await Promise.all(entries.map((part) => livingParts(traces, part)))).flat()];
}

/** About `most` of those that have no dead or discarded letter, after item number `after`. An item's parts stay with it. */
async function otherItems(traces: TraceReader, message: string, after: number, most: number): Promise<MessageItemPage> {
  const readings = await readingsOf(traces, message, await traces.deaths.get(message));
  const chosen: NamedItem[] = [];
  let next: number | undefined = after;
  for (let passed = 0; next !== undefined && chosen.length < most && passed < MOST_PASSED;) {
    const page = await itemsOf(traces, readings, next, passed > 0 ? Math.max(most, PASSED_AT_ONCE) : most);
    const living = await Promise.all(page.entries.map((item) => livingParts(traces, item)));
    next = page.next === undefined ? undefined : Number(page.next);
    for (const [at, { bulk, ordinal }] of page.entries.entries()) {
      const parts = living[at] as NamedItem[];
      if (parts.length === 0) passed++;
      else if (chosen.length < most) chosen.push(...parts);
      else {
        next = (bulk.ns[ordinal] as number) - 1;
        break;
      }
    }
  }
  const entries = await Promise.all(chosen.map((item) => itemView(traces, item)));
  return { entries, next: next === undefined ? undefined : `i${next}` };
}

export async function messageItems(traces: TraceReader, id: string, { next, limit }: Paging): Promise<MessageItemPage> {
  const [phase = 'd', from = '0'] = cursorParts(next, /^([di])(\d{1,15})$/);
  if (phase === 'i') return otherItems(traces, id, Number(from), limit);
  const [{ items }, letters, dead] = await Promise.all([
    readMessage(traces, id),
    countItemLetters(traces.admin, id),
    deadItemsOf(traces.admin, id, Number(from), limit),
  ]);
  const entries = dead.items.map(deadView);
  if (dead.next !== undefined) return { entries, next: `d${dead.next}` };
  if (letters >= items) return { entries };
  if (entries.length === limit) return { entries, next: 'i0' };
  const others = await otherItems(traces, id, 0, limit - entries.length);
  return { entries: [...entries, ...others.entries], next: others.next };
}
