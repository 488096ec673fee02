import { randomUUID } from 'node:crypto';
import { packJson, type DeadDetails, type DeadLetter } from '#batching';
import { FileGoneError } from '#connectors';
import { LETTERS_LEVEL, PAGE_LETTERS, pageDraft, type MendAction } from '../assigning/dead-pages';
import { intakeLabel } from '../jobs/job-data';
import { countedLetter } from '../messages/deaths';
import type { Upload } from '../payloads/payloads';
import type { Retry } from '../splitting/intakes';
import { countLetters, lettersFrom, readDeathsOfEach, whyUnretryable, type Letter } from './dead-letters';
import { Mended } from './mending';
import { Refusal, type RouteAdmin } from './route-admin';
import * as scripts from './scripts';

/** Bounds the time for which one step holds the store. */
const STEP = 400;
const NOT_DEAD = 'It is not a dead letter of this route, or has been retried or discarded already.';
const LOST = 'Its content is missing from the spill. Put that file back, correct the letter, or discard it.';

/** What a correction or a restoration brings. */
interface Change {
  details?: DeadDetails;
  upload?: Upload;
  attach?: Buffer[];
  restored?: DeadLetter;
}

/** False, and nothing is done, if one of the letters has changed since it was read. They are in rising order. */
async function apply(
  admin: RouteAdmin,
  action: MendAction,
  letters: Letter[],
  mended: Mended,
  change: Change = {},
): Promise<boolean> {
  const attach = [...(change.attach ?? [])];
  const input: scripts.LetterMend = {
    token: randomUUID(),
    action,
    first: letters[0]?.id,
    letters: letters.map((letter) => {
      const { order, cause, also, details } = letter;
      return { order, cause, also, blob: details.content?.[0], counted: countedLetter(letter) };
    }),
    upload: change.upload,
    restored: change.restored && pageDraft([change.restored], attach),
  };
  // Its duplicate check was lifted when it died.
  for (const letter of input.restored?.letters ?? []) letter.dedupe = undefined;
  if (action === 'retried' || action === 'corrected') {
    const entries = letters.map(({ id, details, destinations }): Retry => ({
      id,
      details: change.details ?? details,
      destinations,
    }));
    const label = intakeLabel({ ids: letters.map(({ id }) => id) });
    input.retry = { entries: attach.push(packJson(entries, LETTERS_LEVEL)), label };
  }
  const { stale, intake } = await admin.routeKeys.run(scripts.mendDead, input, { attach, durable: true });
  if (stale) return false;
  mended.count += letters.length;
  if (intake) mended.start([intake]);
  return true;
}

/** A retry of content that is lost would keep all later retries waiting. */
async function lostBlobs({ payloads }: RouteAdmin, letters: Letter[]): Promise<Set<string>> {
  const pointers = letters.flatMap(({ details: { content } }) => (content?.[2] ? [content] : []));
  const ends = new Map(pointers.map(([blob, offset, bytes]) => [blob, offset + bytes]));
  const lost = new Set<string>();
  const look = ([blob, end]: [string, number]) =>
    payloads.read(blob, end - 1, 1).catch((error: unknown) => error instanceof FileGoneError && lost.add(blob));
  if (payloads.spill) await Promise.all([...ends].map(look));
  return lost;
}

async function mendStep(
  admin: RouteAdmin,
  action: 'retried' | 'discarded',
  read: Letter[],
  mended: Mended,
): Promise<void> {
  const lost = action === 'retried' ? await lostBlobs(admin, read) : undefined;
  let letters = read.filter((letter) => {
    const reason = lost && (whyUnretryable(letter) ?? (lost.has(letter.details.content?.[0] ?? '') && LOST));
    if (reason) mended.refuse(letter.id, reason);
    return !reason;
  });
  while (letters.length > 0 && !(await apply(admin, action, letters, mended))) {
    const deaths = await readDeathsOfEach(
      admin,
      letters.map(({ id }) => id),
    );
    letters = letters.flatMap(({ id, order }, at) => {
      const now = deaths[at]?.letter;
      if (now?.order === order) return now;
      mended.refuse(id, NOT_DEAD);
      return [];
    });
  }
}

/** Letters go in the order in which they died. `all` stops at the last that existed when it began, or at `asOf`. */
export async function mendLetters(
  admin: RouteAdmin,
  action: 'retried' | 'discarded',
  selection: { ids: string[] } | { all: true; cause?: string; asOf?: number },
): Promise<Mended> {
  const mended = new Mended();
  if ('ids' in selection) {
    const [ids, letters] = [[...new Set(selection.ids)], [] as Letter[]];
    for (let first = 0; first < ids.length; first += PAGE_LETTERS) {
      for (const [at, { letter }] of (
        await readDeathsOfEach(admin, ids.slice(first, first + PAGE_LETTERS))
      ).entries()) {
        if (letter) letters.push(letter);
        else mended.refuse(ids[first + at] as string, NOT_DEAD);
      }
    }
    letters.sort((a, b) => a.order - b.order);
    for (let at = 0; at < letters.length; at += STEP)
      await mendStep(admin, action, letters.slice(at, at + STEP), mended);
    return mended;
  }

  const last = Math.min((await countLetters(admin)).asOf, selection.asOf ?? Infinity);
  for (let first: number | undefined = 0; first !== undefined && first <= last;) {
    const { letters, next }: { letters: Letter[]; next?: number } = await lettersFrom(
      admin,
      selection.cause,
      first,
      STEP,
    );
    const selected = letters.filter(({ order }) => order <= last);
    await mendStep(admin, action, selected, mended);
    first = next;
  }
  return mended;
}

/** Refuses if the letter has changed since it was read. */
export async function mendLetter(
  admin: RouteAdmin,
  action: MendAction,
  letter: Letter,
  change: Change,
): Promise<Mended> {
  const mended = new Mended();
  if (!(await apply(admin, action, [letter], mended, change))) throw new Refusal('conflict', NOT_DEAD);
  return mended;
}
