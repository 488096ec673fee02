import { posix } from 'node:path';
import type { MessageFacts } from '#core';
import { formatNamed, nameOfContent, packerOf, suffixOf, type BatchFacts, type Label } from '#formats';
import { deliveryId, type BatchHead } from '../batches/batch';
import type { Layout } from '../layout';

/** The store gives `seq` as it seals the batch, and `control` before the first attempt. */
export function factsOf(head: BatchHead, seq: number, control: number | undefined): BatchFacts {
  const { id, key, count, records, totals, envelope, sealedMs } = head;
  return { id, key, count, records, totals, envelope, timeMs: sealedMs, seq, control };
}

/** For the item at `place` of a run, whose first item has `seq` and `control`. */
export function factsInRun(
  head: BatchHead,
  seq: number,
  control: number | undefined,
  place: number,
  records: number,
): BatchFacts {
  const facts = factsOf(head, seq + place, control === undefined ? undefined : control + place);
  return Object.assign(facts, { id: deliveryId(head, place), count: 1, records });
}

/** The values for a file's `name` template. `origin` is the message of its first item. */
export function namesOf(
  route: string,
  { destination, write }: Layout,
  { id, key, seq, timeMs }: BatchFacts,
  origin: MessageFacts | undefined,
) {
  const { extension } = formatNamed(write.format);
  return {
    route,
    destination,
    key,
    seq: String(seq).padStart(10, '0'),
    id,
    timeMs,
    time: new Date(timeMs).toISOString().replace(/[-:.]/g, ''),
    ext: extension + suffixOf(packerOf(write)),
    source: origin?.source ?? '',
    path: origin?.path ?? '',
    filename: origin?.name ?? '',
  };
}

/** What a wrapper records of a delivery. The content of a file has the file's name, with the format's extension if it has none. */
export function labelOf({ destination, write }: Layout, { seq, timeMs }: BatchFacts, fileName?: string): Label {
  const name = fileName === undefined ? `${destination}-${seq}` : nameOfContent(write, posix.basename(fileName));
  return { name: posix.extname(name) ? name : `${name}.${formatNamed(write.format).extension}`, timeMs };
}
