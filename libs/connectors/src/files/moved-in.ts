import { namesBeingWritten } from '../folder/writers';
import type { MailFile } from '../mailboxes/mailbox';
import { examine, type FileSystem, type Watch } from './file-system';

/** It no longer matters how an older file came. */
const RECENT_MS = 60_000;
/** Files that are moved in together count as one change of their folder. */
const TOGETHER_MS = 1000;

/** Knows which files at the top of a mailbox came there with their content, where the disk tells of changes. */
export class MovedIn {
  private watch?: Watch;
  private isWatchNew = false;
  /** Those that have not been written to since they came or went. */
  private names = new Set<string>();
  private written?: Promise<Set<string>>;

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
  ) {}

  /** To be called before each listing. */
  async catchUp(): Promise<void> {
    const changes = await this.watch?.written();
    for (const [name, written] of changes ?? []) this.names[written ? 'delete' : 'add'](name);
    if (changes) return;
    this.close();
    this.watch = this.fs.watch?.(this.root);
    this.isWatchNew = this.watch !== undefined;
  }

  /** Marks such files in a listing, and forgets the names that it lacks. */
  async mark(files: MailFile[]): Promise<void> {
    if (this.isWatchNew) this.names = await this.movedBefore(files);
    this.isWatchNew = false;
    const moved = files.filter(({ path }) => this.names.has(path));
    for (const file of moved) if (file.sizeBytes > 0) file.movedIn = true;
    this.names = new Set(moved.map(({ path }) => path));
    this.written = undefined;
  }

  /** A log may be moved while its writer has it open. */
  async isStillOpen({ path }: MailFile): Promise<boolean> {
    return (await (this.written ??= namesBeingWritten(new Set(this.names)))).has(path);
  }

  /** A rename dates both the file's inode and its folder. Creating a file dates the folder before the file is written. */
  private async movedBefore(files: MailFile[]): Promise<Set<string>> {
    const { fs, root } = this;
    const recent = files.filter(({ path, modifiedMs }) => !path.includes('/') && modifiedMs > Date.now() - RECENT_MS);
    const folderMs = (await fs.facts(`${root}/.`))?.modifiedMs ?? 0;
    const entries = await examine(
      fs,
      root,
      recent.map(({ path }) => path),
    );
    const moved = entries.filter(
      ({ facts: { modifiedMs, changedMs = 0 } }) =>
        modifiedMs < Math.min(changedMs, folderMs) && Math.abs(folderMs - changedMs) < TOGETHER_MS,
    );
    return new Set(moved.map(({ name }) => name));
  }

  close(): void {
    this.watch?.close();
    this.names.clear();
  }
}
