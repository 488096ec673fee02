import type { MailboxFiles, MailFile, OpenedFile } from '../mailboxes/mailbox';
import type { Obstacles } from '../mailboxes/obstacles';
import type { Selection } from '../mailboxes/selection';
import type { MailboxSource } from '../mailboxes/settings';
import { placeOf, type Claims } from './claims';
import { FolderClock } from './clock';
import { DENIED, hasCode, tolerate, versionOf, type FileSystem } from './file-system';
import { MovedIn } from './moved-in';
import { Opened, UNOPENABLE } from './opened-file';

/** Looks at a mailbox's files before they are claimed, and after they are put away. */
export class Inspector implements MailboxFiles {
  takesInPlace = false;
  private readonly clock?: FolderClock;
  private moves?: MovedIn;

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly source: Pick<MailboxSource, 'marker' | 'after' | 'settle'>,
    private readonly selection: Selection,
    private readonly claims: Claims,
    private readonly obstacles: Obstacles,
  ) {
    if (source.settle > 0 && !source.marker) this.clock = new FolderClock(fs, root);
  }

  get clockAheadMs(): number {
    return this.clock?.aheadMs ?? 0;
  }

  isOrdinary(): Promise<boolean> {
    return this.fs.isOrdinary();
  }

  noteMoves(): void {
    this.moves ??= new MovedIn(this.fs, this.root);
  }

  async cameWhole(file: MailFile): Promise<boolean> {
    return file.movedIn === true && this.moves !== undefined && !(await this.moves.isStillOpen(file));
  }

  /** Runs a listing that fills `files`, and learns what it can from it. */
  async around(files: MailFile[], list: () => Promise<void>): Promise<void> {
    await this.moves?.catchUp();
    await list();
    await this.moves?.mark(files);
    await this.clock?.compare();
  }

  async inspect<T>(
    file: MailFile,
    claimId: string | undefined,
    task: (file: OpenedFile) => Promise<T>,
  ): Promise<T | undefined> {
    const { fs } = this;
    for (const path of [...(claimId ? this.claims.placesOf(claimId, file.path) : []), placeOf(this.root, file)]) {
      let isOpen = false;
      try {
        return await fs.withFile(path, 'read', (open) => {
          isOpen = true;
          return task(new Opened(fs, open, path, file.sizeBytes));
        });
      } catch (error) {
        if (isOpen || !hasCode(error, UNOPENABLE)) throw error;
      }
    }
    return undefined;
  }

  find(file: Pick<MailFile, 'path' | 'at'>): Promise<MailFile | undefined> {
    return this.firstOf([placeOf(this.root, file)], file);
  }

  findClaimed({ path }: Pick<MailFile, 'path'>, claimId: string): Promise<MailFile | undefined> {
    return this.firstOf(this.claims.placesOf(claimId, path), { path });
  }

  private async firstOf(places: string[], { path, at }: Pick<MailFile, 'path' | 'at'>): Promise<MailFile | undefined> {
    for (const place of places) {
      const facts = await this.fs.facts(place).catch(tolerate(...DENIED));
      if (facts?.kind !== 'file') continue;
      return { path, at, sizeBytes: facts.sizeBytes, modifiedMs: facts.modifiedMs, version: versionOf(facts) };
    }
    return undefined;
  }

  passOver({ path }: MailFile, cause: string): void {
    this.obstacles.add(path, cause);
  }

  async removeMarker(file: MailFile): Promise<void> {
    const marker = this.selection.markerOf(file);
    if (!marker || this.source.after === 'keep') return;
    await this.fs.remove(`${this.root}/${marker}`).catch(tolerate(...DENIED, 'ENOTSUP', 'EFAILURE'));
  }

  retained(): Promise<string[]> {
    return this.claims.retained();
  }

  removeRetained(claimId: string): Promise<void> {
    return this.claims.removeRetained(claimId);
  }

  close(): void {
    this.moves?.close();
  }
}
