import { posix } from 'node:path';
import type { FolderSource, SftpSource } from '#config';
import { errorText } from '#core';
import { folderPath, locationOf } from '../location';
import { FileChangedError, FileGoneError, type Mailbox, type MailFile } from '../mailbox';
import { mapOverlapped } from '../overlap';
import { Selection } from '../selection';
import { Archive } from './archive';
import { Claims, isAsListed } from './claims';
import { DENIED, type FileSystem, hasCode, MISSING, type OpenFile, versionOf } from './file-system';
import { Obstacles } from '../obstacles';
import { readRange } from './transfer';
import { type Look, Survey } from './survey';
import { isVisible } from './walk';

const SMALL_FILE_BYTES = 30_000;

/** A mailbox in a folder or on an SFTP server. */
export class FileMailbox implements Mailbox {
  private readonly root: string;
  private readonly selection: Selection;
  private readonly obstacles = new Obstacles();
  private readonly survey: Survey;
  /** Names that `recursive` had to examine, and that turned out to be files which are not taken. */
  private unwanted = new Set<string>();
  private readonly held: Claims;
  private readonly archive: Archive;
  private readonly unreadable: Archive;

  constructor(
    private readonly fs: FileSystem,
    private readonly source: FolderSource | SftpSource,
  ) {
    this.root = folderPath(source.path);
    this.selection = new Selection(source);
    this.survey = new Survey(fs, this.root, source.after !== 'keep');
    this.held = new Claims(fs, this.root, source.marker, this.selection, this.obstacles);
    this.archive = this.archiveAt(source.archive);
    this.unreadable = this.archiveAt(source.unreadable);
  }

  private archiveAt(path: string): Archive {
    return new Archive(this.fs, folderPath(posix.isAbsolute(path) ? path : `${this.root}/${path}`));
  }

  async list(isKept?: (path: string) => boolean): Promise<MailFile[]> {
    const { fs, root, selection, obstacles, survey } = this;
    const { recursive, marker } = this.source;
    const excluded = [this.archive.root, this.unreadable.root];
    if (excluded.includes(root)) throw new Error('"archive" and "unreadable" must not be the mailbox itself.');
    const thorough = survey.isThoroughDue;
    if (thorough) obstacles.expire();
    const unwanted = thorough ? new Set<string>() : this.unwanted;
    const files: MailFile[] = [];
    const look: Look = {
      wanted: (path, name) => isVisible(path, name) && !obstacles.has(path) && (recursive || selection.needs(path)),
      isKnown: (path) => isKept?.(selection.fileOf(path)) || this.unwanted.has(path),
      concerned: (name) => (marker ? [selection.fileOf(name), selection.fileOf(name) + marker] : [name]),
      onFile(path, facts) {
        if (recursive && !selection.needs(path)) unwanted.add(path);
        else files.push({ path, sizeBytes: facts.sizeBytes, modifiedMs: facts.modifiedMs, version: versionOf(facts) });
      },
      onFolder: (path) => recursive && path !== 'lost+found' && !excluded.includes(posix.join(root, path)),
      onDenied: (path, error) => obstacles.add(path, errorText(error)),
    };
    try {
      await survey.look(look, thorough);
      this.unwanted = unwanted;
    } catch (error) {
      if (!fs.local || !hasCode(error, ['ENOENT'])) throw error;
      await fs.makeFolder(root);
    }
    return selection.ready(files);
  }

  obstacle(): string | undefined {
    return this.obstacles.describe();
  }

  claim(claimId: string, files: MailFile[]): Promise<boolean[]> {
    const { fs, root } = this;
    if (this.source.after !== 'keep') return this.held.take(claimId, files);
    return mapOverlapped(files, fs.overlap, async (file) => isAsListed(await fs.facts(`${root}/${file.path}`), file));
  }

  async *read(claimId: string, file: MailFile): AsyncGenerator<Buffer> {
    const path = `${this.source.after === 'keep' ? this.root : this.held.folderOf(claimId)}/${file.path}`;
    let open: OpenFile;
    try {
      const content = file.sizeBytes <= SMALL_FILE_BYTES ? await this.readSmall(path, file) : undefined;
      if (content?.length) yield content;
      if (content) return;
      open = await this.fs.open(path, 'read');
    } catch (error) {
      throw await this.whyUnopened(error, file);
    }
    try {
      const before = await open.facts();
      if (!isAsListed(before, file)) {
        if (before.kind !== 'file' || this.source.after === 'keep') {
          throw new FileGoneError(`${file.path} was replaced before it was read.`);
        }
        if (Math.abs(Date.now() - before.modifiedMs) < this.source.settle) throw changed(file);
      }
      const readBytes = yield* readRange(open, 0, before.sizeBytes);
      if (readBytes < before.sizeBytes || versionOf(await open.facts()) !== versionOf(before)) throw changed(file);
    } finally {
      await open.close().catch(() => undefined);
    }
  }

  /** The usual case in the fewest calls: the whole content, if the file is still as it was listed. */
  private readSmall(path: string, file: MailFile): Promise<Buffer | undefined> {
    return this.fs.withFile(path, 'read', async (open) => {
      const [content, facts] = await open.readThenFacts(file.sizeBytes + 1);
      return content.length === file.sizeBytes && isAsListed(facts, file) ? content : undefined;
    });
  }

  private async whyUnopened(error: unknown, file: MailFile): Promise<unknown> {
    if (!hasCode(error, [...MISSING, ...DENIED, 'ELOOP', 'EISDIR', 'ESPIPE', 'ENXIO'])) return error;
    if (!(await this.fs.facts(`${this.root}/.`)))
      return new Error(`The mailbox ${locationOf(this.source)} is missing.`);
    return new FileGoneError(`${file.path} cannot be opened: ${errorText(error)}`, { cause: error });
  }

  async finish(claimId: string, files: { file: MailFile; readable: boolean }[]): Promise<void> {
    const { fs } = this;
    const { after, marker } = this.source;
    if (after === 'keep') return;
    if (files.some(({ readable }) => readable)) await this.held.requireHome();
    const folder = this.held.folderOf(claimId);
    const pathsOf = (wanted: boolean) =>
      files.filter(({ readable }) => readable === wanted).map(({ file }) => file.path);
    const remove = (paths: string[]) => mapOverlapped(paths, fs.overlap, (path) => fs.remove(`${folder}/${path}`));

    if (marker) await remove(files.map(({ file }) => file.path + marker));
    if (after === 'delete') await remove(pathsOf(true));
    else await this.archive.store(claimId, folder, pathsOf(true));
    await this.unreadable.store(claimId, folder, pathsOf(false)).catch((error: unknown) => {
      // A file that cannot be opened cannot be copied to another file system, but it can still be moved on its own.
      if (!hasCode(error, DENIED)) throw error;
      return this.archiveAt('.unreadable').store(claimId, folder, pathsOf(false));
    });
    await this.held.end(claimId);
  }

  claims(): Promise<string[]> {
    return this.source.after === 'keep' ? Promise.resolve([]) : this.held.ids();
  }

  restore(claimId: string): Promise<void> {
    return this.held.restore(claimId);
  }

  async prune(): Promise<void> {
    const { archiveFor } = this.source;
    const spared = [this.root, this.unreadable.root].filter((path) => path === this.root || path !== this.archive.root);
    if (archiveFor !== undefined) await this.archive.prune(archiveFor, spared);
  }

  close(): Promise<void> {
    this.survey.close();
    return this.fs.close();
  }
}

function changed(file: MailFile): Error {
  return new FileChangedError(`${file.path} is still being written to.`);
}
