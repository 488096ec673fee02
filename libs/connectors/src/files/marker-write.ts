import { posix } from 'node:path';
import { errorText } from '#core';
import { mapOverlapped } from '../overlap';
import type { FileRecord, Journal } from '../sending/journal';
import { deliveryTag } from '../sending/names';
import { mustRecord, takenOver } from '../sending/outcomes';
import type { Delivery } from '../sending/sender';
import { DENIED, hasCode, MISSING, tolerate } from './file-system';
import { stagedMarkerName } from './hidden-names';
import type { Leftovers } from './leftovers';
import type { Folder, Outbox } from './outbox';

interface DueMarker {
  /** Of its delivery, among those of the call. */
  place: number;
  deliveryId: string;
  folder: Folder;
  marker: string;
  record: FileRecord;
  /** No earlier attempt has staged it. */
  isNew: boolean;
}

/**
 * Writes the markers that the records of delivered files name. The marker of a staged file is staged, recorded and
 * renamed too, so that it appears once: a recorded one that is gone was renamed. Any other is written at least once.
 */
export class MarkerWrite {
  /** How many deliveries, from the first, are known to need nothing more. */
  finished = 0;

  constructor(
    private readonly leftovers: Leftovers,
    private readonly journal: Journal,
    private readonly outbox?: Outbox,
  ) {}

  async run(delivered: Delivery[]): Promise<void> {
    const { journal } = this;
    const records = await journal.load(delivered.map(({ id }) => id));
    const staged = await mapOverlapped(delivered, this.outbox?.fs.overlap ?? 1, (delivery, place) =>
      this.stage(delivery, records[place], place),
    );
    const due = staged.filter((one) => one !== undefined);
    await sync(due, ({ record }) => record.stagedMarker);
    if (!(await journal.record(due.map(({ deliveryId, record }) => ({ deliveryId, record }))))) {
      await this.removeUnrecorded(due);
      throw takenOver();
    }
    let published = 0;
    try {
      for (; published < due.length; published++) await this.publish(due[published] as DueMarker);
    } finally {
      await sync(due.slice(0, published), ({ marker }) => marker);
      this.finished = due[published]?.place ?? delivered.length;
    }
  }

  private async stage(
    delivery: Delivery,
    found: FileRecord | undefined,
    place: number,
  ): Promise<DueMarker | undefined> {
    const folder = found?.marker && (await this.folderOf(found));
    if (!found?.marker || !folder) return undefined;
    const record: FileRecord = { ...found, state: 'renamed' };
    if (record.hidden && !record.stagedMarker) {
      record.stagedMarker = posix.join(posix.dirname(record.hidden), stagedMarkerName(deliveryTag(delivery)));
      await folder.createEmpty(record.stagedMarker);
    }
    return { place, deliveryId: delivery.id, folder, marker: found.marker, record, isNew: !found.stagedMarker };
  }

  private async removeUnrecorded(due: DueMarker[]): Promise<void> {
    const records = await this.journal.load(due.map(({ deliveryId }) => deliveryId));
    for (const [at, { folder, record }] of due.entries()) {
      if (record.stagedMarker && !records[at]?.stagedMarker) await folder.remove([record.stagedMarker]);
    }
  }

  /** If the destination has another folder by now, the marker goes where its file is. */
  private async folderOf(record: FileRecord): Promise<Folder | undefined> {
    if (record.place === this.outbox?.identity) return this.outbox;
    for (const folder of this.leftovers.foldersOf(record)) if (await folder.facts(record.name)) return folder;
    return undefined;
  }

  private async publish({ folder, marker, record: { name, stagedMarker }, isNew }: DueMarker): Promise<void> {
    try {
      // An account may be allowed nothing but to upload.
      const isThere = await folder.facts(marker).catch(tolerate(...DENIED, 'ENOTSUP'));
      if (!stagedMarker) return isThere ? undefined : await folder.createEmpty(marker);
      if (!isThere && (await rename(folder, stagedMarker, marker))) return;
      await folder.remove([stagedMarker]);
      if (isThere || !isNew) return;
      // Unless a successor has renamed it, it was removed under its hidden name.
      await mustRecord(this.journal, []);
      await folder.createEmpty(marker);
    } catch (error) {
      throw new Error(`${name} is delivered, and waits for its marker: ${errorText(error)}`, { cause: error });
    }
  }
}

/** False if the file is gone. */
async function rename(folder: Folder, from: string, to: string): Promise<boolean> {
  try {
    await folder.fs.rename(folder.at(from), folder.at(to));
    return true;
  } catch (error) {
    if (!hasCode(error, MISSING)) throw error;
    return false;
  }
}

async function sync(markers: DueMarker[], pathOf: (marker: DueMarker) => string | undefined): Promise<void> {
  for (const folder of new Set(markers.map((marker) => marker.folder))) {
    await folder.syncNames(markers.flatMap((marker) => (marker.folder === folder && pathOf(marker)) || []));
  }
}
