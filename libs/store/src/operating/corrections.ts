import { randomUUID } from 'node:crypto';
import type { DeadDetails, Original } from '#batching';
import { isItemId } from '#core';
import { requireBlobs } from './batches';
import { wrapperOfLetter } from './content';
import type { Letter } from './dead-letters';
import { mendLetter } from './mend-letters';
import type { Mended } from './mending';
import { Refusal, type RouteAdmin } from './route-admin';

/**
 * Retries a dead letter with other content, which must be of the letter's form; or JSON, where that is `output`. `items`
 * is how many it yields.
 */
export async function correctLetter(
  admin: RouteAdmin,
  letter: Letter,
  content: Buffer,
  items: number,
): Promise<Mended> {
  const { id, cause, details } = letter;
  const { stage, error, form, meta, skip, sentRecords, neighbours } = details;
  const earlier: Original = details.original ?? {
    id,
    cause,
    details: { stage, error, form, content: details.content, meta, skip, sentRecords, neighbours },
    // The letter of an item is never unpacked.
    single: !wrapperOfLetter(admin.route, letter),
  };
  const original = { ...earlier, single: earlier.single && items === 1 };

  const attach: Buffer[] = [];
  const usedBytes = await admin.payloads.usedBytes();
  const crowded = usedBytes + content.length > admin.routeKeys.connection.memoryLimitBytes;
  const upload = await admin.payloads.place(`${id}!${randomUUID().slice(0, 8)}`, content, 1, attach, crowded);
  const corrected: DeadDetails = {
    ...details,
    form: form === 'output' ? 'item' : form,
    content: [upload.id, 0, content.length],
    original,
  };
  const holds = original.details.content && [original.details.content[0]];
  return mendLetter(admin, 'corrected', letter, { details: corrected, upload: { ...upload, holds }, attach });
}

/** The letter that this one came of by a correction, if that had content. */
export function originalOf(letter: Letter): Letter | undefined {
  const { original, message, batch, dedupe, index, header, acknowledgements, sentInterchanges } = letter.details;
  if (!original?.details.content?.[2]) return undefined;
  return {
    ...letter,
    id: original.id,
    cause: original.cause,
    details: {
      ...original.details,
      message,
      batch,
      dedupe,
      index,
      acknowledgements,
      sentInterchanges,
      header: isItemId(original.id) ? header : undefined,
    },
  };
}

/** Why a letter cannot become its original again. */
export function whyUnrestorable({ id, details: { original, skip } }: Letter): string | undefined {
  if (isItemId(id) ? original?.single : skip === original?.details.skip) return undefined;
  return 'The original stands for more than this letter, so going back to it could deliver items twice.';
}

/** Gives a letter the content and cause that it had before it was corrected. It stays dead. */
export async function restoreLetter(admin: RouteAdmin, letter: Letter): Promise<Mended> {
  const { id, destinations } = letter;
  const original = originalOf(letter);
  if (!original) throw new Refusal('conflict', `${id} has no original content to go back to.`);
  const reason = whyUnrestorable(letter);
  if (reason) throw new Refusal('conflict', reason);
  const { cause, details } = original;
  await requireBlobs(admin, original.id, details.content ? [details.content[0]] : []);
  // A message whose only item this is.
  if (original.id !== id) details.neighbours = { fingerprints: [], complete: true };
  return mendLetter(admin, 'restored', letter, { restored: { id, cause, details, destinations } });
}
