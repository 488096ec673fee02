import { posix } from 'node:path';
import type { FolderTarget, SftpTarget } from '#config';
import { folderPath } from '../location';
import { candidateName, fillName, parcelTag } from '../names';
import { nameInUse, TAKEN_OVER } from '../outcomes';
import { mapOverlapped } from '../overlap';
import type { Parcel, Sending, Staged } from '../sender';
import { DENIED, type FileSystem, hasCode, MISSING, tolerate, type WholeFile } from './file-system';
import { writeFile } from './transfer';
import { foldersOf, makeDurableFolder, syncFolders } from './walk';

/** Up to this attempt, leftovers are removed by name. After it, one listing of the folder is cheaper. */
const MAX_GUESSED_ATTEMPT = 8;
const HIDDEN = /^\.millrace-(\w+)-(\d+)\.tmp$/;
const hiddenName = (tag: string, attempt: number) => `.millrace-${tag}-${attempt}.tmp`;

/** Which hidden file each name is about to get. The journal keeps names apart only within one destination. */
const publishing = new Map<string, string>();

interface File extends Staged {
  parcel: Parcel;
  tag: string;
  plainName: string;
  /** Which of its candidate names `name` is. */
  turn: number;
  /** `new`: not yet written. `staged`: written. `published`: renamed, by whichever attempt. */
  state: 'new' | 'staged' | 'published';
  reserved: boolean;
}

/**
 * One call of a file sender. Each parcel is written under a hidden name and synced, recorded in the journal, and
 * renamed. Once recorded, only that hidden file can ever become the delivery, so its absence proves that it did.
 */
export class FileDelivery {
  private readonly root: string;
  private readonly waits: boolean;
  /** Those that are known to be there. */
  private readonly folders = new Set(['.']);

  constructor(
    private readonly fs: FileSystem,
    private readonly target: FolderTarget | SftpTarget,
    private readonly location: string,
    private readonly sending: Sending,
    private readonly ordered: boolean,
  ) {
    this.root = folderPath(target.path);
    this.waits = target.exists === 'wait';
  }

  async run(parcels: Parcel[], delivered: string[]): Promise<void> {
    const files = await this.resume(parcels);
    await this.stage(files.filter((file) => file.state === 'new'));
    const pending = files.filter((file) => file.state !== 'published');
    if (!this.waits) await this.avoidClashes(pending);
    await this.record(pending);

    const names: string[] = [];
    try {
      const atOnce = this.ordered ? 1 : this.fs.overlap;
      for (const [index, file] of files.entries()) {
        if (file.state !== 'published') {
          if (names.length > 0 && !this.sending.mayGoOn()) break;
          await this.publish(file, files.slice(index + 1, index + atOnce));
          this.sending.onSent();
        }
        names.push(file.name);
      }
    } finally {
      await syncFolders(this.fs, foldersOf(names.map((name) => this.at(name))));
      for (const name of names) delivered.push(name);
      await this.releaseBehindBlocked(files.slice(names.length));
    }
  }

  private at(name: string): string {
    return `${this.root}/${name}`;
  }

  /** Finds how far earlier attempts came. It ends before a parcel that must wait for the name of an earlier one. */
  private async resume(parcels: Parcel[]): Promise<File[]> {
    const records = await this.sending.journal.load(parcels.map(({ id }) => id));
    const files = await mapOverlapped(parcels, this.fs.overlap, async (parcel, index): Promise<File> => {
      const tag = parcelTag(parcel);
      const plainName = fillName(this.target.name, parcel.names);
      const file = { parcel, tag, plainName, name: plainName, turn: 0, reserved: false };
      const record = records[index];
      if (!record) return { ...file, hidden: hiddenName(tag, parcel.attempt), state: 'new' };
      if (await this.fs.facts(this.at(record.hidden))) return { ...file, hidden: record.hidden, state: 'staged' };
      return { ...file, ...record, state: 'published' };
    });
    if (files.some((file) => file.state === 'published')) await this.requireFolder();
    if (!this.waits) return files;
    const names = new Set<string>();
    const repeat = files.findIndex((file) => names.size === names.add(file.name).size && file.state === 'new');
    return repeat < 0 ? files : files.slice(0, repeat);
  }

  private async requireFolder(): Promise<void> {
    if (await this.fs.facts(this.at('.'))) return;
    throw new Error(
      `${this.location} is missing, so it is unknown whether the file arrived. Mount or create it again.`,
    );
  }

  private async stage(files: File[]): Promise<void> {
    if (files.length === 0) return;
    const { fs, root } = this;
    const { signal } = this.sending;
    await makeDurableFolder(fs, root, root);
    await this.removeEarlierAttempts(files.filter(({ parcel }) => parcel.attempt > 1));
    try {
      const whole: WholeFile[] = [];
      for (const { hidden, parcel } of files) {
        if (Buffer.isBuffer(parcel.body)) whole.push({ path: this.at(hidden), content: parcel.body });
        else await writeFile(fs, this.at(hidden), parcel.body(), signal);
      }
      await fs.writeAll(whole, signal);
      await fs.syncFolder(root);
      signal.throwIfAborted();
    } catch (error) {
      await this.remove(files.map(({ hidden }) => hidden)).catch(() => undefined);
      throw error;
    }
  }

  /** Only for parcels with no record. Their earlier attempts are fenced off, so none of those files can get one. */
  private async removeEarlierAttempts(files: File[]): Promise<void> {
    if (files.every(({ parcel }) => parcel.attempt <= MAX_GUESSED_ATTEMPT)) {
      const earlier = ({ tag, parcel }: File) =>
        Array.from({ length: parcel.attempt - 1 }, (_, index) => hiddenName(tag, index + 1));
      return this.remove(files.flatMap(earlier));
    }
    const attempts = new Map(files.map(({ tag, parcel }) => [tag, parcel.attempt]));
    const leftovers = await this.fs
      .list(this.root, (name) => {
        const [, tag = '', attempt] = HIDDEN.exec(name) ?? [];
        return Number(attempt) < (attempts.get(tag) ?? 0);
      })
      .catch(tolerate(...DENIED));
    await this.remove(leftovers?.map(({ name }) => name) ?? []);
  }

  private async remove(names: string[]): Promise<void> {
    await mapOverlapped(names, this.fs.overlap, (name) => this.fs.remove(this.at(name)));
  }

  /** Picks names that are likely free, so that one record does for all. */
  private async avoidClashes(files: File[]): Promise<void> {
    const found = await mapOverlapped(files, this.fs.overlap, (file) => this.fs.facts(this.at(file.name)));
    const names = new Set<string>();
    files.forEach((file, index) => {
      if (found[index] || names.has(file.name)) this.takeNextName(file);
      names.add(file.name);
    });
  }

  private takeNextName(file: File): void {
    file.name = candidateName(file.plainName, file.tag, ++file.turn);
  }

  private async record(files: File[]): Promise<void> {
    if (files.length === 0) return;
    const { journal } = this.sending;
    const entries = files.map(({ parcel, hidden, name }) => ({ parcelId: parcel.id, staged: { hidden, name } }));
    const reserved = await journal.record(entries);
    if (!reserved) {
      // A record can take effect, lose its reply, and be refused when it is repeated. Its file is then the successor's.
      const own = files.filter((file) => file.state === 'new');
      const records = await journal.load(own.map(({ parcel }) => parcel.id));
      await this.remove(own.map(({ hidden }) => hidden).filter((hidden, index) => records[index]?.hidden !== hidden));
      throw new Error(TAKEN_OVER);
    }
    files.forEach((file, index) => {
      file.state = 'staged';
      file.reserved = reserved[index] === true;
    });
  }

  /** Those `behind` go along if nothing is in their way. Whatever is, they meet again in their own turn. */
  private async publish(file: File, behind: File[]): Promise<void> {
    const folder = posix.dirname(file.name);
    if (!this.folders.has(folder)) await makeDurableFolder(this.fs, this.root, this.at(folder));
    this.folders.add(folder);
    while (!(await this.renameIfFree(file, behind))) {
      // A worker that was fenced off may have renamed it after all.
      if (!(await this.fs.facts(this.at(file.hidden)))) return this.requireFolder();
      if (this.waits) throw nameInUse(file.name);
      this.takeNextName(file);
      await this.record([file]);
    }
  }

  /** True if `first` was renamed. No file passes one whose name is in use. */
  private async renameIfFree(first: File, behind: File[]): Promise<boolean> {
    const idOf = ({ name }: File) => `${this.location}/${name}`;
    const files: File[] = [];
    const spellings = new Set<string>();
    for (const file of [first, ...behind]) {
      // Some file systems take these for one name, which only a check after the first rename can show.
      if (spellings.size === spellings.add(file.name.normalize().toUpperCase()).size) break;
      const isReady = file.state === 'staged' && file.reserved && this.folders.has(posix.dirname(file.name));
      if (!isReady || (publishing.get(idOf(file)) ?? file.hidden) !== file.hidden) break;
      publishing.set(idOf(file), file.hidden);
      files.push(file);
    }
    try {
      const found = await Promise.allSettled(files.map(({ name }) => this.fs.facts(this.at(name))));
      if (found[0]?.status === 'rejected') throw found[0].reason;
      const inUse = found.findIndex((facts) => facts.status === 'rejected' || facts.value);
      this.sending.signal.throwIfAborted();
      const [renamed] = await Promise.allSettled(
        files.slice(0, inUse < 0 ? undefined : inUse).map(async (file) => {
          await this.fs.rename(this.at(file.hidden), this.at(file.name));
          file.state = 'published';
        }),
      );
      if (renamed?.status === 'rejected') throw renamed.reason;
      return renamed !== undefined;
    } catch (error) {
      if (hasCode(error, ['EEXIST'])) return false;
      if (hasCode(error, MISSING) && !(await this.fs.facts(this.at(first.hidden)))) return false;
      throw error;
    } finally {
      for (const file of files) publishing.delete(idOf(file));
    }
  }

  /** Parcels behind one that waits for a name give up their own, or two keys could wait for each other for ever. */
  private async releaseBehindBlocked([first, ...behind]: File[]): Promise<void> {
    if (!first || first.reserved) return;
    const holding = behind.filter((file) => file.reserved && file.state === 'staged');
    await this.record(holding.map((file) => ({ ...file, name: file.hidden })));
  }
}
