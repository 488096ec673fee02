// A correction takes the place of its letter for good, so it is refused if it would repeat an item, lose one, or give none.

import { fingerprintOf } from '#batching';
import type { Route } from '#config';
import { MessageError, parseJson, whole, type Item } from '#core';
import { unwrapped, type Packed } from '#formats';
import type { Letter } from '#store';
import { countGoneOn, firstItems, isPiece } from './advice';
import { DryRun, type Outcome } from './dry-run';

/** Two records that had run together. With more, a whole file whose every value has changed could pass. */
const MOST_RECORDS_OF_A_PIECE = 2;
/** A message with this many items has shown that it can be read. Any later fault is the splitter's to find. */
const ENOUGH_ITEMS = 100_000;
const OTHER_RECORDS = 'other records of its message too, which would be delivered twice';

const NO_CONTENT: Packed = { chunks: [], wrapper: undefined, maxExpandedBytes: 0 };

/** Says, to follow "it", why a correction is refused. */
export class Unusable extends Error {}

/** A correction, and the letter's present content. */
export interface Contents {
  corrected: Packed;
  present?: Packed;
}

/** Gives the number of items that a correction yields, as far as it was read. Fails with `Unusable`. */
export async function checkCorrection(route: Route, letter: Letter, contents: Contents): Promise<number> {
  const dryRun = await DryRun.of(route, letter);
  try {
    if (letter.details.form !== 'message') return await checkItem(route, letter, dryRun, contents);
    if (isPiece(route, letter)) await checkPiece(letter, dryRun, contents.corrected);
    else await checkMessage(dryRun, contents.corrected, await goneOn(route, letter, contents.present));
    return dryRun.count;
  } catch (error) {
    throw error instanceof MessageError ? new Unusable(`cannot be read: ${error.message}`) : error;
  }
}

async function requireItem(dryRun: DryRun, { items, fault }: Outcome): Promise<void> {
  if (fault !== undefined) throw new Unusable(`would fail again: ${fault}`);
  if (!(await dryRun.keepsAny(items))) throw yieldsNothing(items.length > 0);
}

function yieldsNothing(dropped: boolean, beyond = ''): Unusable {
  const why = dropped ? "yields only what the route's drop leaves out" : `yields no item${beyond}`;
  return new Unusable(`${why}. To be rid of a dead letter, discard it`);
}

async function checkItem(
  route: Route,
  letter: Letter,
  dryRun: DryRun,
  { corrected, present }: Contents,
): Promise<number> {
  const { form } = letter.details;
  const json = await whole(unwrapped(corrected));
  if (await holdsOtherItems(route, letter, json)) {
    // An item may itself have the shape of its message.
    const own = form !== 'output' && present && (await holdsOtherItems(route, letter, await whole(unwrapped(present))));
    if (!own) throw new Unusable('is a whole message or record, whose other items would be delivered twice');
  }
  const item: Item = { value: parseJson(json.toString()) };
  if (item.value === null || (Array.isArray(item.value) && item.value.length === 0)) throw yieldsNothing(false);
  const outcome = form === 'record' ? await dryRun.expand(item) : { items: [item] };
  await requireItem(dryRun, outcome);
  return outcome.items.length;
}

/** Whether this JSON is what the route takes items out of: by its `split`, or by reading it as a message. */
async function holdsOtherItems(route: Route, letter: Letter, json: Buffer): Promise<boolean> {
  const dryRun = await DryRun.of({ ...route, read: { ...route.read, encoding: 'utf-8' } }, letter);
  const self: Item = { value: parseJson(json.toString()) };
  // A `record` is yet to be split.
  if (letter.details.form !== 'record' && (await dryRun.expand(self)).items.length > 1) return true;
  if (route.read.format !== 'json' || route.group !== undefined) return false;
  try {
    for await (const { record } of dryRun.read({ ...NO_CONTENT, chunks: [json] }))
      return !record || fingerprintOf(record) !== fingerprintOf(self);
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
  }
  return false;
}

async function checkPiece({ details: { neighbours } }: Letter, dryRun: DryRun, corrected: Packed): Promise<void> {
  const most = neighbours?.complete ? MOST_RECORDS_OF_A_PIECE : 1;
  const outcomes: Outcome[] = [];
  for await (const outcome of dryRun.read(corrected)) {
    const isNeighbour = outcome.record && neighbours?.fingerprints.includes(fingerprintOf(outcome.record));
    if (isNeighbour) throw new Unusable(`holds ${OTHER_RECORDS}`);
    if (outcomes.push(outcome) > most)
      throw new Unusable(
        `has more than ${most === 1 ? 'one record' : 'two records'}, and so may hold ${OTHER_RECORDS}`,
      );
  }
  const fault = outcomes.find((outcome) => outcome.fault !== undefined)?.fault;
  await requireItem(dryRun, { items: outcomes.flatMap(({ items }) => items), fault });
}

/** One for each item. A record that failed has a dead letter of its own, and only keeps its place. */
function marksOf({ items, fault }: Outcome): string[] {
  return fault === undefined ? items.map(fingerprintOf) : [''];
}

/** The marks of the items that went on before the message failed. */
async function goneOn(route: Route, letter: Letter, present: Packed | undefined): Promise<string[]> {
  const count = countGoneOn(letter);
  const marks: string[] = [];
  if (count === 0) return marks;
  try {
    for await (const outcome of (await DryRun.of(route, letter)).read(present ?? NO_CONTENT)) {
      for (const mark of marksOf(outcome)) if (marks.push(mark) === count) return marks;
    }
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
  }
  const remedy = present ? '. Send the rest as a new message, and discard this letter' : '';
  throw new Unusable(`cannot be compared with what has gone on, which can no longer be read${remedy}`);
}

/** A retry passes over as many items as have gone on, so those have to be the very same. */
async function checkMessage(dryRun: DryRun, corrected: Packed, gone: string[]): Promise<void> {
  const differs = (n: number) =>
    new Unusable(`differs at item ${n} from the ${firstItems(gone.length)} that went on before the message failed`);
  let [yields, dropped] = [false, false];
  let fault: string | undefined;
  let before = 0;
  for await (const outcome of dryRun.read(corrected)) {
    const old = Math.max(0, gone.length - before);
    const changed = old > 0 ? marksOf(outcome).findIndex((mark, at) => at < old && mark !== gone[before + at]) : -1;
    if (changed >= 0) throw differs(before + changed + 1);
    before = dryRun.count;
    if (old === 0) fault ??= outcome.fault;
    dropped ||= outcome.items.length > old;
    yields ||= await dryRun.keepsAny(outcome.items.slice(old));
    if (yields && dryRun.count > gone.length + ENOUGH_ITEMS) return;
  }
  if (dryRun.count < gone.length) throw differs(dryRun.count + 1);
  if (yields) return;
  if (fault !== undefined) throw new Unusable(`would fail again: ${fault}`);
  throw yieldsNothing(dropped, gone.length > 0 ? ' beyond those that have gone on' : '');
}
