import { posix } from 'node:path';
import { locationOfIdentity } from '../location';
import { mapOverlapped } from '../overlap';
import type { DestinationRecords, FileRecord } from '../sending/journal';
import { deliveredTo, mustRecord } from '../sending/outcomes';
import type { Delivery, Outcome, Sending } from '../sending/sender';
import { DENIED, isRefusal, tolerate } from './file-system';
import { parseHiddenName, takenName } from './hidden-names';
import type { Leftovers } from './leftovers';
import { Naming } from './naming';
import type { Folder, Outbox } from './outbox';
import { compareContent, isOwnFile, sizeOf } from './own-file';

const AT_ONCE = 64;

/** A record as it has turned out: `renaming` now means that the outcome is unknown. `folder` is where its file was found. */
type Finding = { record: FileRecord; folder?: Folder };

/** A delivery's outcome, or else what its transport can go on from. */
export interface Recovered {
  outcome?: Outcome;
  /** It is delivered, and its marker may not be. */
  hasMarker?: boolean;
  record?: FileRecord;
}

/** Only records of S3 objects have neither. */
export function isOfFile({ state, hidden }: FileRecord): boolean {
  return state !== undefined || hidden !== '';
}

/**
 * Takes a staged file from an earlier worker, whose rename may still be on its way, by giving it another hidden name.
 * Gives that name, or nothing if the file is gone.
 */
async function takeOver(folder: Folder, hidden: string): Promise<string | undefined> {
  const taken = takenName(hidden);
  if (await folder.facts(hidden)) {
    try {
      await folder.fs.rename(folder.at(hidden), folder.at(taken));
      return taken;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // Where this worker may not rename it, neither may that one.
      if (await folder.facts(hidden)) return hidden;
    }
  }
  return (await folder.facts(taken)) && taken;
}

/** Finds out what became of the files that earlier attempts recorded, wherever their destination points now. */
export class Recovery {
  constructor(
    private readonly records: DestinationRecords,
    private readonly leftovers: Leftovers,
    private readonly sending: Sending,
    private readonly outbox?: Outbox,
  ) {}

  async run(deliveries: Delivery[], loaded: (FileRecord | undefined)[]): Promise<Recovered[]> {
    const { journal, retriedMs } = this.sending;
    const records = loaded.map(
      (record, at) => record && isOfFile(record) && withState(record, deliveries[at] as Delivery),
    );
    // A worker that was fenced off may have loaded its successor's records, and must not touch those files.
    if (records.some((record) => record && record.state !== 'staged')) await mustRecord(journal, []);
    const findings = await mapOverlapped(deliveries, AT_ONCE, async (delivery, at) => {
      const record = records[at];
      return record ? this.examine(delivery, record) : undefined;
    });
    finishFormat1(findings, loaded);

    // Only what is held now: an operator's retry must not count for a delivery that the operator has not been shown.
    const firstLeft = findings.findIndex((finding) => finding?.record.state !== 'renamed');
    let held = 0;
    for (const finding of findings) {
      if (finding?.record.state !== 'renaming') continue;
      if (retriedMs > (finding.record.heldAfterMs ?? Infinity)) finding.record.state = 'discarded';
    }
    while (findings[firstLeft + held]?.record.state === 'renaming') {
      (findings[firstLeft + held++] as Finding).record.heldAfterMs = retriedMs;
    }
    await this.save(deliveries, loaded, findings);

    return findings.map((finding, at): Recovered => {
      if (!finding) return this.outbox ? {} : { record: loaded[at] };
      const { record } = finding;
      if (record.state === 'renamed')
        return { outcome: deliveredTo(this.locationOf(record), record.name), hasMarker: record.marker !== undefined };
      if (record.state !== 'renaming') return record.state === 'discarded' ? {} : { record };
      // A later one ends this attempt, and is held by the next.
      return { outcome: { kind: 'held', answer: this.doubtAbout(record), count: at === firstLeft ? held : 0 } };
    });
  }

  private locationOf({ place }: FileRecord): string {
    if (place !== undefined) return locationOfIdentity(place, this.records.projectFolder);
    return this.outbox?.location ?? 'its earlier folder';
  }

  private doubtAbout(record: FileRecord): string {
    return (
      `It is unknown whether ${record.name} arrived in ${this.locationOf(record)}: an attempt ended as it was about to ` +
      'rename the staged file, and the staging folder has been emptied since or is out of reach. Ask the receiver. ' +
      'A retry looks again, and writes the file anew if that does not tell. A skip makes its items dead letters.'
    );
  }

  private async examine(delivery: Delivery, record: FileRecord): Promise<Finding> {
    if (record.state === 'discarded') return { record };
    if (record.state === 'staged' && this.canGoOn(record) && (await this.outbox?.facts(record.hidden))) {
      return { record, folder: this.outbox };
    }
    for (const folder of this.leftovers.foldersOf(record)) {
      const finding = await this.examineIn(folder, delivery, record).catch((error: unknown) => {
        // The present folder is waited for. An earlier one may never come back.
        if (folder === this.outbox) throw error;
      });
      if (finding) return { record: { ...record, ...finding }, folder };
    }
    const isOpen = record.state === 'renaming' || record.state === 'renamed';
    return { record: { ...record, state: isOpen ? record.state : 'discarded' } };
  }

  private canGoOn({ hidden }: FileRecord): boolean {
    return posix.dirname(hidden) === this.outbox?.staging;
  }

  /** Gives what changes in the record, or nothing if this folder does not tell. */
  private async examineIn(
    folder: Folder,
    delivery: Delivery,
    record: FileRecord,
  ): Promise<Partial<FileRecord> | undefined> {
    const { state, name, witness, version } = record;
    if (state === 'writing') return this.examineUnstaged(folder, delivery, record);
    if (state !== 'staged') {
      const hidden = record.hidden && (await takeOver(folder, record.hidden));
      if (hidden) return { hidden, state: folder === this.outbox && this.canGoOn(record) ? 'staged' : 'discarded' };
      if (state === 'renamed' || (witness && (await folder.facts(witness)))) return { state: 'renamed' };
    } else if (await folder.facts(record.hidden)) return { state: 'discarded' };
    const found = await folder.facts(name);
    if (!found) return undefined;
    const isUnique = version === undefined && (record.place !== undefined || this.isUnique(delivery, name));
    const isOwn = await isOwnFile(folder, this.records.names, { delivery, name, isUnique, version }, found);
    return isOwn ? { state: 'renamed' } : undefined;
  }

  private isUnique(delivery: Delivery, name: string): boolean {
    const naming = this.outbox && new Naming(this.outbox, delivery);
    return !naming || naming.isUnique || naming.name !== name;
  }

  /** The name was free when it was recorded, so what is there now is the file or a part of it. */
  private async examineUnstaged(folder: Folder, delivery: Delivery, record: FileRecord): Promise<Partial<FileRecord>> {
    const { outbox } = this;
    const { name } = record;
    if (folder.location !== this.locationOf(record)) return { state: 'discarded' };
    const goesOn = folder === outbox && outbox.staging === undefined;
    const found = await folder.facts(name).catch(tolerate(...DENIED, 'ENOTSUP'));
    let content: 'all' | 'start' | 'other';
    if (await folder.fs.isOrdinary()) content = found ? await compareContent(folder, name, found, delivery) : 'other';
    // Another server may hide the file, and may take it away if it is read.
    else content = (found?.sizeBytes ?? 0) <= (sizeOf(delivery) ?? Infinity) ? 'start' : 'other';
    if (content === 'all') {
      await folder.fs.withFile(folder.at(name), 'read', (file) => file.sync());
      return { state: 'renamed' };
    }
    if (content === 'start' && goesOn) return {};
    if (content === 'start' && found) await folder.remove([name]);
    return { state: 'discarded' };
  }

  /** Records the findings, and only then removes the files that they were drawn from. */
  private async save(
    deliveries: Delivery[],
    loaded: (FileRecord | undefined)[],
    findings: (Finding | undefined)[],
  ): Promise<void> {
    const { journal } = this.sending;
    const entries = findings.flatMap((finding, at) => {
      const isChanged = JSON.stringify(finding?.record) !== JSON.stringify(loaded[at]);
      return finding ? { ...finding, deliveryId: (deliveries[at] as Delivery).id, isChanged } : [];
    });
    const folders = new Map<string, { folder: Folder; paths: string[] }>();
    for (const { folder, record, isChanged } of entries) {
      if (!folder || !(isChanged || record.state === 'renamed')) continue;
      const paths = folders.get(folder.location)?.paths ?? [];
      paths.push(record.state === 'renamed' || !record.hidden ? record.name : record.hidden);
      folders.set(folder.location, { folder, paths });
    }
    for (const { folder, paths } of folders.values()) await folder.syncNames(paths);

    const changed = entries.filter(({ isChanged }) => isChanged);
    if (changed.length > 0) await mustRecord(journal, changed);
    await this.leftovers.removeRecorded(
      entries.map(({ record }) => record),
      journal,
    );
    const discarded = entries.filter(({ record }) => record.state === 'discarded');
    if (discarded.length === 0) return;
    await mustRecord(
      journal,
      discarded.map(({ deliveryId }) => ({ deliveryId })),
    );
  }
}

/**
 * Store format 1 did not record a state. An attempt has the number of an earlier one only if that ended in good order,
 * and then the files that it left were not renamed.
 */
function withState(record: FileRecord, delivery: Delivery): FileRecord {
  if (record.state) return { ...record };
  return { ...record, state: parseHiddenName(record.hidden)?.attempt === delivery.attempt ? 'staged' : 'renaming' };
}

/** Nor did it write a witness. A file that is still staged shows as well that those before it, which are gone, were renamed. */
function finishFormat1(findings: (Finding | undefined)[], loaded: (FileRecord | undefined)[]): void {
  const last = findings.findLastIndex((finding, at) => finding?.record.state === 'staged' && !loaded[at]?.state);
  for (const [at, finding] of findings.slice(0, last + 1).entries()) {
    if (finding?.record.state !== 'renaming' || loaded[at]?.state) continue;
    findings[at] = { record: { ...finding.record, state: 'renamed' }, folder: findings[last]?.folder };
  }
}
