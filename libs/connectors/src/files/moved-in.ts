import type { MailFile } from '../mailbox';
import type { FileSystem, Watch } from './file-system';

/** Knows which files at the top of a mailbox came there with their content, where the disk tells of changes. */
export class MovedIn {
  private watch?: Watch;
  /** Those that have not been written to since they came or went. */
  private names = new Set<string>();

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
  }

  /** Marks such files in a listing, and forgets the names that it lacks. */
  mark(files: MailFile[]): void {
    const moved = files.filter(({ path }) => this.names.has(path));
    for (const file of moved) if (file.sizeBytes > 0) file.movedIn = true;
    this.names = new Set(moved.map(({ path }) => path));
  }

  close(): void {
    this.watch?.close();
    this.names.clear();
  }
}
