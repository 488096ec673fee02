import { posix } from 'node:path';
import { errorText } from '#core';
import { allEnded, mapOverlapped } from '../overlap';
import type { FileRecord } from '../sending/journal';
import type { NameReservation } from '../sending/name-reservation';
import { mustRecord, takenOver } from '../sending/outcomes';
import type { Delivery, Sending } from '../sending/sender';
import { hasCode, isRefusal, MISSING, versionOf, type Facts } from './file-system';
import { stagedName, witnessName } from './hidden-names';
import { removeWitnesses } from './leftovers';
import { Naming, untilRepeat } from './naming';
import type { Outbox } from './outbox';
import { fingerprintOf } from './own-file';
import type { Staging } from './staging';

class StagedFile extends Naming {
  hidden = '';
  /** It has no record yet, so no other worker knows of it. */
  isNew = true;
  /** What this worker knows. The journal says `renaming` for all, from before the first rename until after the last. */
  state: 'staged' | 'renaming' | 'renamed' = 'staged';
  /** Of the staged file, where it was examined. */
  facts?: Facts;
}

/**
 * One call of a file sender. Each delivery is written under a hidden name and synced, recorded in the journal, and
 * renamed. Once recorded, only that hidden file can become the delivery. At the end the journal is told how far each came.
 */
export class StagedWrite {
  private readonly waits: boolean;
  private readonly reservation: NameReservation;
  /** Those that are known to be there. */
  private readonly folders = new Set(['.']);
  private files: StagedFile[] = [];
  private witness?: string;

  constructor(
    private readonly outbox: Outbox,
    private readonly staging: Staging,
    private readonly sending: Sending,
    private readonly ordered: boolean,
  ) {
    this.waits = outbox.target.exists === 'wait';
    this.reservation = outbox.newReservation();
  }

  /** `records` are those of files that are staged here, and cannot have been renamed. */
  async run(deliveries: Delivery[], records: (FileRecord | undefined)[], delivered: string[]): Promise<void> {
    const { outbox, staging, sending } = this;
    staging.admit(sending.retriedMs);
    const files = ((await staging.isTrusted()) ? deliveries : deliveries.slice(0, 1)).map((delivery, index) => {
      const file = new StagedFile(outbox, delivery);
      file.hidden = records[index]?.hidden ?? staging.pathOf(stagedName(file.tag, delivery.attempt));
      file.isNew = !records[index];
      return file;
    });
    this.files = this.waits ? untilRepeat(files, (name) => name) : files;
    await this.stage();
    await this.recordRenaming(this.files);

    const names: string[] = [];
    try {
      await this.reserveNames();
      const atOnce = this.ordered ? 1 : outbox.fs.overlap;
      for (const [index, file] of this.files.entries()) {
        if (file.state !== 'renamed') {
          if (index > 0 && !sending.mayGoOn()) break;
          await this.publish(file, this.files.slice(index + 1, index + atOnce));
          sending.onSent();
        }
        names.push(file.name);
      }
    } finally {
      // The record need not wait for the sync: if a power cut undoes a rename, the next attempt finds the hidden file.
      const synced = outbox.syncNames(names).then(() => void delivered.push(...names));
      await allEnded([this.recordOutcomes(), synced]);
    }
  }

  private async stage(): Promise<void> {
    const { outbox, staging, sending, files } = this;
    const first = files[0] as StagedFile;
    const witness = staging.pathOf(witnessName(first.tag, first.delivery.attempt));
    const written = files.filter((file) => file.isNew);
    try {
      if (await staging.write(witness, written, sending.signal, () => this.confirm())) this.witness = witness;
      await this.examineStaged();
      if (!this.waits) await this.avoidClashes();
    } catch (error) {
      await outbox.remove([witness, ...written.map(({ hidden }) => hidden)]).catch(() => undefined);
      throw error;
    }
  }

  private confirm(): Promise<void> {
    return mustRecord(this.sending.journal, []);
  }

  /** A file whose name others may have needs a fingerprint, and a server that is not ordinary may have taken one away. */
  private async examineStaged(): Promise<void> {
    const { outbox, files } = this;
    if (!this.staging.showsFiles || (outbox.hasUniqueNames && (await outbox.fs.isOrdinary()))) return;
    await mapOverlapped(files, outbox.fs.overlap, async (file) => (file.facts = await outbox.facts(file.hidden)));
    const gone = files.find(({ facts }) => !facts);
    if (gone) await this.vanished(gone, files.length);
  }

  /** Picks names that are likely free, so that one record does for all. */
  private async avoidClashes(): Promise<void> {
    const found = await mapOverlapped(this.files, this.outbox.fs.overlap, (file) => file.check());
    const names = new Set<string>();
    this.files.forEach((file, index) => {
      if (found[index] === 'in use' || names.has(file.key)) file.takeNext();
      names.add(file.key);
    });
  }

  private entryOf({ delivery, name, hidden, marker, facts }: StagedFile, state: FileRecord['state']) {
    const { witness, outbox } = this;
    const record = { state, place: outbox.identity, name, hidden, marker, witness, version: facts && versionOf(facts) };
    return { deliveryId: delivery.id, record };
  }

  private async recordRenaming(files: StagedFile[]): Promise<void> {
    const { journal } = this.sending;
    if (await journal.record(files.map((file) => this.entryOf(file, 'renaming')))) {
      for (const file of files) file.isNew = false;
      return;
    }
    // A record can take effect, lose its reply, and be refused when it is repeated. Its file is then the successor's.
    const own = files.filter((file) => file.isNew);
    const records = await journal.load(own.map(({ delivery }) => delivery.id));
    await this.outbox.remove(own.map(({ hidden }) => hidden).filter((hidden, at) => records[at]?.hidden !== hidden));
    await this.removeWitness();
    throw takenOver();
  }

  private async removeWitness(): Promise<void> {
    if (this.witness) await removeWitnesses(this.outbox, this.sending.journal, [this.witness]);
  }

  private reserveNames(): Promise<void> {
    const { server } = this.outbox;
    const shared = this.files.filter((file) => !file.isUnique);
    return this.reservation.reserve(
      shared.map(({ tag, name, hidden, facts }) => ({
        holder: { tag, name, server, hidden },
        fingerprint: facts && fingerprintOf(name, facts),
      })),
    );
  }

  private async recordOutcomes(): Promise<void> {
    const { files, witness } = this;
    // First, since a reservation would keep others waiting for as long as its file stays staged.
    await this.reservation.release();
    if (!(await this.sending.journal.record(files.map((file) => this.entryOf(file, file.state)))))
      return this.removeWitness();
    if (!witness || files.some(({ state }) => state === 'renaming')) return;
    await this.outbox.remove([witness]).catch(() => undefined);
  }

  /** Those `behind` go along if nothing is in their way. Whatever is, they meet again in their own turn. */
  private async publish(file: StagedFile, behind: StagedFile[]): Promise<void> {
    const { outbox } = this;
    const folder = posix.dirname(file.name);
    if (!this.folders.has(folder)) await outbox.makeSubFolder(folder);
    this.folders.add(folder);
    await this.reservation.turn(file.tag);
    while (!(await this.renameIfFree(file, behind))) {
      if ((await file.check()) === 'own') {
        file.state = 'renamed';
        return outbox.remove([file.hidden]);
      }
      if (this.waits) throw await file.inUseError();
      file.takeNext();
      await this.recordRenaming([file]);
    }
  }

  /** True if `first` was renamed. No file passes one whose name is in use. */
  private async renameIfFree(first: StagedFile, behind: StagedFile[]): Promise<boolean> {
    const waiting = behind.findIndex(
      ({ state, tag, name }) =>
        state !== 'staged' || !this.reservation.isFirst(tag) || !this.folders.has(posix.dirname(name)),
    );
    const files = untilRepeat([first, ...behind.slice(0, waiting < 0 ? undefined : waiting)]);
    const found = await Promise.allSettled(files.map((file) => file.inTheWay()));
    if (found[0]?.status === 'rejected') throw found[0].reason;
    const inUse = found.findIndex((facts) => facts.status === 'rejected' || facts.value);
    this.sending.signal.throwIfAborted();
    const [renamed] = await Promise.allSettled(
      files.slice(0, inUse < 0 ? undefined : inUse).map((file) => this.rename(file)),
    );
    if (renamed?.status !== 'rejected') return renamed !== undefined;
    if (hasCode(renamed.reason, ['EEXIST'])) return false;
    return this.explainFailedRename(first, renamed.reason);
  }

  private async rename(file: StagedFile): Promise<void> {
    const { outbox } = this;
    file.state = 'renaming';
    try {
      await outbox.fs.rename(outbox.at(file.hidden), outbox.at(file.name));
    } catch (error) {
      if (isRefusal(error)) file.state = 'staged';
      throw error;
    }
    file.state = 'renamed';
    this.staging.noteRenamed();
  }

  /** True if it was renamed after all: NFS repeats a rename whose answer was lost, and reports that the repeat failed. */
  private async explainFailedRename(file: StagedFile, error: unknown): Promise<true> {
    if (!isRefusal(error)) throw error;
    if (await this.outbox.facts(file.hidden)) {
      if (hasCode(error, MISSING)) throw error;
      throw new Error(
        `${errorText(error)}. A staged file has to be renamed, within one file system. Where that is not allowed, set "staging: none".`,
      );
    }
    if ((await file.check(file.facts && versionOf(file.facts))) !== 'own') {
      return this.vanished(file, this.files.length - this.files.indexOf(file));
    }
    file.state = 'renamed';
    return true;
  }

  /** The whole folder may be gone, or a successor may have taken the file. Otherwise it was the receiver. */
  private async vanished(file: StagedFile, count: number): Promise<never> {
    await this.outbox.require();
    await this.confirm();
    throw await this.staging.noteVanished(file.hidden, count);
  }
}
