import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const AOF_FOLDER = 'appendonlydir';
export const MANIFEST = 'appendonly.aof.manifest';

/** One file, as it was first seen. An increment may grow, and the others never change. */
class SeenFile {
  private readonly inode: number;
  private readonly modifiedMs: number;
  sizeBytes: number;
  mayShrink = false;
  private damaged = false;

  constructor(readonly path: string) {
    ({ ino: this.inode, mtimeMs: this.modifiedMs, size: this.sizeBytes } = statSync(path));
  }

  unchanged(): boolean {
    try {
      const { ino, mtimeMs, size } = statSync(this.path);
      if (ino !== this.inode) return false;
      // A file that was overwritten stays damaged, though the server's writes make it grow again.
      this.damaged ||=
        (size < this.sizeBytes && !this.mayShrink) || (mtimeMs !== this.modifiedMs && !this.path.endsWith('.incr.aof'));
      this.sizeBytes = size;
      return !this.damaged;
    } catch {
      return false;
    }
  }
}

/** The files that a server would load if it started now. Each rewrite replaces them with ones of a higher number. */
export class AppendOnlyFiles {
  private constructor(
    private readonly manifest: SeenFile,
    /** The base, and then the increments. */
    private readonly listed: SeenFile[],
    private readonly number: number,
  ) {}

  /** Nothing if one of them is missing. */
  static read(storePath: string): AppendOnlyFiles | undefined {
    const seen = (name = '') => new SeenFile(join(storePath, AOF_FOLDER, name));
    try {
      const manifest = seen(MANIFEST);
      const lines = [...readFileSync(manifest.path, 'utf8').matchAll(/^file (\S+) seq (\d+) type [bi]/gm)];
      const listed = lines.map(([, name]) => seen(name));
      return listed.length > 0 ? new AppendOnlyFiles(manifest, listed, Number(lines.at(-1)?.[2])) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Of the file that is written to, at the last look. */
  get lastBytes(): number {
    return this.listed.at(-1)?.sizeBytes ?? 0;
  }

  /** Costs a `stat` for each file, of which there are mostly three. */
  unchanged(): boolean {
    return this.manifest.unchanged() && this.listed.every((file) => file.unchanged());
  }

  /** The next server drops the last write of one that was killed, if that is cut short. */
  allowForRestart(): void {
    for (const file of this.listed) file.mayShrink = true;
  }

  /** Whether these are the earlier files or a later rewrite of them, and not a copy, a backup or a new store. */
  follow(earlier: AppendOnlyFiles | undefined): boolean {
    if (!earlier) return true;
    const kept = earlier.listed.filter(({ path }) => this.listed.some((file) => file.path === path));
    return this.number >= earlier.number && kept.every((file) => file.unchanged());
  }
}
