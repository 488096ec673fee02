import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { whole } from '#core';
import { mapOverlapped, Semaphore } from '../overlap';
import { candidateName, digest, flatName } from '../sending/names';
import { hasCode, MISSING, tolerate, versionOf, type Facts, type FileSystem } from './file-system';
import { readExactly, writeFile } from './transfer';
import { foldersOf, isVisible, makeDurableFolder, syncFolders, walk } from './walk';

const ARRIVALS = '.millrace-arrivals';
/** Each holds two files open, and megabytes of memory. */
const COPIES_AT_ONCE = 16;

interface Keeping {
  original?: (path: string) => Archive | undefined;
  copied?: boolean;
  /** Hears the version of each file that is here as a copy. */
  onCopy?: (path: string, version: string) => void;
}

/** A folder that claimed files end in, possibly on another file system. Nothing there is overwritten. */
export class Archive {
  private readonly copies = new Semaphore(COPIES_AT_ONCE);

  constructor(
    private readonly fs: FileSystem,
    readonly root: string,
  ) {}

  /**
   * Moves files here from a claim's folder, and gives where each lies now. One that is no longer there was moved before.
   * Where a file is copied and `original` gives a folder for it, it is moved there in place of being removed, and that is
   * where it lies. With `copied`, such files are always copied.
   */
  async store(
    claimId: string,
    from: string,
    paths: string[],
    { original, copied, onCopy }: Keeping = {},
  ): Promise<string[]> {
    const { fs, root } = this;
    if (paths.length === 0) return [];
    await makeDurableFolder(fs, root, root);
    const below = foldersOf(paths).filter((folder) => folder !== '.');
    // An archived file may have the name that a folder now needs.
    const blocked = new Set<string>();
    await mapOverlapped(below, fs.overlap, (folder) =>
      makeDurableFolder(fs, root, `${root}/${folder}`).catch((error: unknown) => {
        if (!hasCode(error, ['EEXIST', 'EFAILURE', ...MISSING])) throw error;
        blocked.add(folder);
      }),
    );
    const places = await mapOverlapped(paths, fs.overlap, async (path) => {
      const name = blocked.size > 0 && blocked.has(posix.dirname(path)) ? flatName(path) : path;
      const [source, keeper] = [`${from}/${path}`, original?.(path)];
      const moved =
        !(copied && keeper) && (await this.place(claimId, source, name).catch(tolerate(...MISSING, 'EXDEV')));
      if (moved) return moved;
      const dispose = () => (keeper ? keeper.store(claimId, from, [path]) : fs.remove(source));
      await this.copies.pass(() => this.copyAcross(claimId, source, name, dispose));
      const copy = onCopy && (await fs.facts(await this.placeOfStored(claimId, name)));
      if (copy) onCopy(path, versionOf(copy));
      const isKept = keeper && (await fs.facts(`${keeper.root}/${path}`));
      return isKept ? `${keeper.root}/${path}` : this.placeOfStored(claimId, name);
    });
    await syncFolders(fs, [root, ...below.map((folder) => `${root}/${folder}`)]);
    return places;
  }

  private async place(claimId: string, from: string, path: string): Promise<string> {
    for (let turn = 0; ; turn++) {
      const to = `${this.root}/${candidateName(path, claimId, turn)}`;
      try {
        await this.fs.moveNew(from, to);
        return to;
      } catch (error) {
        if (!hasCode(error, ['EEXIST'])) throw error;
      }
    }
  }

  /** Where `store` has put a file, if it has. */
  placesOf(claimId: string, path: string): Promise<string[]> {
    return Promise.all([...new Set([path, flatName(path)])].map((name) => this.placeOfStored(claimId, name)));
  }

  /** Only this claim can have used the marked name. */
  private async placeOfStored(claimId: string, path: string): Promise<string> {
    const marked = `${this.root}/${candidateName(path, claimId, 1)}`;
    return (await this.fs.facts(marked)) ? marked : `${this.root}/${path}`;
  }

  /** The copy stays hidden until the original is gone, so that a repeat finds exactly one of them to go on with. */
  private async copyAcross(
    claimId: string,
    from: string,
    path: string,
    dispose: () => Promise<unknown>,
  ): Promise<void> {
    const { fs, root } = this;
    const copy = `${root}/.millrace-${digest(from)}`;
    const facts = await fs.facts(from);
    if (facts) {
      if (!(await fs.facts(copy))) await this.write(copy, readExactly(fs, from, 0, facts.sizeBytes));
      await fs.syncFolder(root);
      await dispose();
    }
    await this.place(claimId, copy, path).catch(async (error: unknown) => {
      if (await fs.facts(copy)) throw error;
    });
  }

  /** The file appears whole, unless another process has written it first. */
  private async write(path: string, content: Buffer | AsyncIterable<Buffer>): Promise<void> {
    const partial = `${path}-${randomUUID()}`;
    try {
      await writeFile(this.fs, partial, content);
      await this.fs.moveNew(partial, path).catch(tolerate('EEXIST'));
    } finally {
      await this.fs.remove(partial);
    }
  }

  /** Removes the files that have been here longer than `ageMs`, but none in the folders of `spared`. */
  async prune(ageMs: number, spared: string[]): Promise<void> {
    const { fs, root } = this;
    if (spared.includes(root)) return;
    const files: [string, Facts][] = [];
    await walk(fs, root, {
      wanted: isVisible,
      onFile: (path, facts) => files.push([path, facts]),
      onFolder: (path) => !spared.includes(posix.join(root, path)),
    }).catch(tolerate(...MISSING));
    if (files.length === 0) return;
    const arrivalsMs = fs.local ? files.map(([, facts]) => facts.changedMs) : await this.firstSeen(files, ageMs);
    const due = files.filter((_, index) => (arrivalsMs[index] ?? Infinity) < Date.now() - ageMs);
    await mapOverlapped(due, fs.overlap, ([path]) => fs.remove(`${root}/${path}`));
  }

  /** SFTP does not tell when a file was moved, so a hidden file keeps when each was first seen. Its loss only delays. */
  private async firstSeen(files: [string, Facts][], ageMs: number): Promise<number[]> {
    const path = `${this.root}/${ARRIVALS}`;
    const facts = await this.fs.facts(path);
    const before = facts ? (await whole(readExactly(this.fs, path, 0, facts.sizeBytes))).toString() : '';
    const known = new Map(before.split('\n').map((line) => line.split('\t') as [string, string]));
    const nowMs = Date.now();
    let after = '';
    const timesMs = files.map(([name, file]) => {
      const id = JSON.stringify(`${name} ${versionOf(file)}`);
      const seenMs = Number(known.get(id)) || nowMs;
      if (seenMs >= nowMs - ageMs) after += `${id}\t${seenMs}\n`;
      return seenMs;
    });
    if (after !== before) {
      await this.fs.remove(path);
      if (after) await this.write(path, Buffer.from(after));
    }
    return timesMs;
  }
}
