import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { whole } from '#core';
import { candidateName, digest, flatName } from '../names';
import { Gate, mapOverlapped } from '../overlap';
import { type Facts, type FileSystem, hasCode, MISSING, tolerate, versionOf } from './file-system';
import { readExactly, writeFile } from './transfer';
import { foldersOf, isVisible, makeDurableFolder, syncFolders, walk } from './walk';

const ARRIVALS = '.millrace-arrivals';
/** Each holds two files open, and megabytes of memory. */
const COPIES_AT_ONCE = 16;

/** A folder that claimed files end in, possibly on another file system. Nothing there is overwritten. */
export class Archive {
  private readonly copies = new Gate(COPIES_AT_ONCE);

  constructor(
    private readonly fs: FileSystem,
    readonly root: string,
  ) {}

  /** Moves files here from a claim's folder. One that is no longer there was moved before. */
  async store(claimId: string, from: string, paths: string[]): Promise<void> {
    const { fs, root } = this;
    if (paths.length === 0) return;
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
    await mapOverlapped(paths, fs.overlap, async (path) => {
      const name = blocked.size > 0 && blocked.has(posix.dirname(path)) ? flatName(path) : path;
      try {
        await this.place(claimId, `${from}/${path}`, name);
      } catch (error) {
        if (!hasCode(error, [...MISSING, 'EXDEV'])) throw error;
        await this.copies.pass(() => this.copyAcross(claimId, `${from}/${path}`, name));
      }
    });
    await syncFolders(fs, [root, ...below.map((folder) => `${root}/${folder}`)]);
  }

  private async place(claimId: string, from: string, path: string): Promise<void> {
    for (let turn = 0; ; turn++) {
      try {
        return await this.fs.moveNew(from, `${this.root}/${candidateName(path, claimId, turn)}`);
      } catch (error) {
        if (!hasCode(error, ['EEXIST'])) throw error;
      }
    }
  }

  /** The copy stays hidden until the original is gone, so that a repeat finds exactly one of them to go on with. */
  private async copyAcross(claimId: string, from: string, path: string): Promise<void> {
    const { fs, root } = this;
    const copy = `${root}/.millrace-${digest(from)}`;
    const facts = await fs.facts(from);
    if (facts) {
      if (!(await fs.facts(copy))) await this.write(copy, readExactly(fs, from, 0, facts.sizeBytes));
      await fs.syncFolder(root);
      await fs.remove(from);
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
