import { posix } from 'node:path';
import { errorText } from '#core';
import type { MailFile } from '../mailboxes/mailbox';
import type { Obstacles } from '../mailboxes/obstacles';
import type { Selection } from '../mailboxes/selection';
import { mapOverlapped } from '../overlap';
import { candidateName } from '../sending/names';
import { DENIED, hasCode, isRefusal, MISSING, tolerate, versionOf, type Facts, type FileSystem } from './file-system';
import { createEmpty } from './transfer';
import { foldersOf, syncFolders, walk } from './walk';

/** Ends the name of a claim's folder while files are still moving in. */
const FILLING = '.filling';
/** Ends the name of the folder in which an ended claim's files stay while they are watched. */
const RETAINED = '.taken';

export function isAsListed(facts: Facts | undefined, file: MailFile): boolean {
  return facts?.kind === 'file' && versionOf(facts) === file.version;
}

/** Where a file lies while no claim holds it. */
export function placeOf(root: string, { path, at }: Pick<MailFile, 'path' | 'at'>): string {
  return at?.startsWith('/') ? at : `${root}/${at ?? path}`;
}

/** The files that may not be moved, each with the cause. */
type Refusals = Map<MailFile, string>;

/** The folders `.millrace/<claim id>/`, which hold claimed files and their markers under their own paths. */
export class Claims {
  private readonly home: string;

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly selection: Selection,
    private readonly obstacles: Obstacles,
  ) {
    this.home = `${root}/.millrace`;
  }

  folderOf(claimId: string): string {
    return `${this.home}/${claimId}`;
  }

  /** Where a claim may hold a file, also while it is being made. In this order, a look at each misses none. */
  placesOf(claimId: string, path: string): string[] {
    const folder = this.folderOf(claimId);
    return (this.fs.local ? [folder + FILLING, folder] : [folder]).map((each) => `${each}/${path}`);
  }

  retainedFolderOf(claimId: string): string {
    return this.folderOf(claimId) + RETAINED;
  }

  /** On a share that is not mounted, files would seem finished, and come back later as new. */
  async requireHome(): Promise<void> {
    if (!(await this.fs.facts(this.home))) throw new Error(`${this.home} is missing. Mount or create it again.`);
  }

  async ids(): Promise<string[]> {
    const names = (await this.folders()).filter((name) => !name.endsWith(RETAINED));
    return [...new Set(names.map((name) => (name.endsWith(FILLING) ? name.slice(0, -FILLING.length) : name)))];
  }

  async retained(): Promise<string[]> {
    return (await this.folders()).flatMap((name) => (name.endsWith(RETAINED) ? name.slice(0, -RETAINED.length) : []));
  }

  async removeRetained(claimId: string): Promise<void> {
    const { fs } = this;
    const folder = this.retainedFolderOf(claimId);
    const { paths, folders } = await this.contentsOf(folder);
    await mapOverlapped([...paths], fs.overlap, (path) => fs.remove(`${folder}/${path}`));
    for (const path of folders) await fs.removeFolder(path);
  }

  private async folders(): Promise<string[]> {
    const entries = await this.fs.list(this.home, (name) => !name.startsWith('.')).catch(tolerate(...MISSING));
    return (entries ?? []).filter(({ facts }) => facts.kind === 'folder').map(({ name }) => name);
  }

  /** The files below a folder, and its folders with itself, innermost first. */
  private async contentsOf(folder: string): Promise<{ paths: Set<string>; folders: string[] }> {
    const paths = new Set<string>();
    const folders = [folder];
    await walk(this.fs, folder, {
      wanted: (_, name) => name !== '.' && name !== '..',
      onFile: (path) => paths.add(path),
      onFolder: (path) => folders.push(`${folder}/${path}`) > 0,
    }).catch(tolerate(...MISSING));
    return { paths, folders: folders.reverse() };
  }

  /**
   * A local rename replaces its target, so a process that wakes from a pause could put a newer file over a claimed
   * one. The folder is therefore filled under another name, and renaming it fences such a process off.
   */
  async take(claimId: string, files: MailFile[]): Promise<{ held: boolean[]; refusals: Refusals }> {
    const { fs } = this;
    const refusals: Refusals = new Map();
    const folder = this.folderOf(claimId);
    let moved: boolean[] = [];
    if (!fs.local || !(await fs.facts(folder))) {
      const filled = await this.fill(fs.local ? folder + FILLING : folder, files, refusals);
      if (!filled) return { held: files.map(() => false), refusals };
      moved = filled;
      try {
        if (fs.local) await fs.rename(folder + FILLING, folder);
      } catch (error) {
        if (!hasCode(error, ['ENOENT', 'ENOTEMPTY', 'EEXIST'])) throw error;
        moved = [];
        await this.empty(claimId, folder + FILLING);
      }
    }
    const held = await mapOverlapped(
      files,
      fs.overlap,
      async ({ path }, index) => moved[index] || (await fs.facts(`${folder}/${path}`))?.kind === 'file',
    );
    if (!held.includes(true)) await this.empty(claimId, folder);
    else await syncFolders(fs, [this.home, ...foldersOf(files.map(({ path }) => `${folder}/${path}`))]);
    return { held, refusals };
  }

  /** Gives nothing if the folder may not be made. A failure would keep the claim, and its `after`, waiting for good. */
  private async fill(folder: string, files: MailFile[], refusals: Refusals): Promise<boolean[] | undefined> {
    const { fs, root } = this;
    const isNew = await fs.makeFolder(folder).catch((error: unknown) => {
      if (!(fs.local ? hasCode(error, [...DENIED, 'EROFS']) : isRefusal(error))) throw error;
      for (const file of files) refusals.set(file, errorText(error));
    });
    if (isNew === undefined) return undefined;
    const below = foldersOf(files.map(({ path }) => path)).filter((path) => path !== '.');
    await mapOverlapped(below, fs.overlap, (path) => fs.makeFolder(`${folder}/${path}`));
    const move = (from: string, path: string) => fs[fs.local ? 'rename' : 'moveNew'](from, `${folder}/${path}`);

    return mapOverlapped(files, fs.overlap, async (file) => {
      try {
        if (!isNew && (await fs.facts(`${folder}/${file.path}`))) return true;
        const from = placeOf(root, file);
        const facts = await fs.facts(from);
        if (!facts && file.path.includes('\uFFFD')) this.obstacles.add(file.path, 'its name is not UTF-8');
        if (!isAsListed(facts, file)) return false;
        // The marker goes first: left behind by a crash, it would vouch for the next upload under this name.
        const marker = !file.at && this.selection.markerOf(file);
        if (marker) await move(`${root}/${marker}`, marker).catch(tolerate(...MISSING, 'EEXIST'));
        await move(from, file.path);
        return true;
      } catch (error) {
        if (hasCode(error, [...DENIED, 'EXDEV', 'EBUSY', 'ENAMETOOLONG', 'EINVAL']))
          refusals.set(file, errorText(error));
        else if (!hasCode(error, [...MISSING, 'EEXIST'])) throw error;
        return false;
      }
    });
  }

  /** Removes a claim's folder, after putting back what it still holds. */
  async end(claimId: string): Promise<void> {
    await this.empty(claimId, this.folderOf(claimId));
    await this.fs.syncFolder(this.home);
  }

  async restore(claimId: string): Promise<void> {
    await this.empty(claimId, this.folderOf(claimId) + FILLING);
    await this.end(claimId);
  }

  private async empty(claimId: string, folder: string): Promise<void> {
    const { fs, root } = this;
    const { marker } = this.selection;
    if (await fs.removeFolder(folder)) return;
    const { paths, folders } = await this.contentsOf(folder);
    const ofFiles = new Set([...paths].map((path) => (marker?.is(path) ? undefined : marker?.of(path))));
    const putBack = (path: string, name: string) =>
      fs.moveNew(`${folder}/${path}`, `${root}/${name}`).catch(tolerate(...MISSING));
    await mapOverlapped([...paths], fs.overlap, async (path) => {
      if (ofFiles.has(path)) return;
      await fs.makeFolder(posix.dirname(`${root}/${path}`));
      if (this.selection.isMarker(path)) return this.putMarkerBack(`${folder}/${path}`, `${root}/${path}`);
      for (let turn = 0; ; turn++) {
        const name = candidateName(path, claimId, turn);
        // Under a name that `match` leaves out it would never be taken, so it waits here until its own is free.
        if (turn > 0 && !this.selection.takes(name)) return;
        const taken = await putBack(path, name).then(
          () => false,
          (error: unknown) => tolerate('EEXIST')(error) ?? true,
        );
        if (taken) continue;
        if (!marker) return;
        const to = `${root}/${marker.of(name)}`;
        await this.putMarkerBack(`${folder}/${marker.of(path)}`, to);
        // It may have left with another file.
        if (marker.isShared && !(await fs.facts(to))) await createEmpty(fs, to);
        return;
      }
    });
    for (const path of folders) await fs.removeFolder(path);
  }

  private async putMarkerBack(from: string, to: string): Promise<void> {
    await this.fs.moveNew(from, to).catch(tolerate(...MISSING, 'EEXIST'));
    await this.fs.remove(from);
  }
}
