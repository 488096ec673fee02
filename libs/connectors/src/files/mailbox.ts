import { posix } from 'node:path';
import { errorText } from '#core';
import { locationOf } from '../location';
import { FileGoneError, WATCH_MS, type Mailbox, type MailFile, type OnCopy } from '../mailboxes/mailbox';
import { Obstacles } from '../mailboxes/obstacles';
import { Selection } from '../mailboxes/selection';
import { mapOverlapped } from '../overlap';
import { folderPath } from '../paths';
import { Archive } from './archive';
import { readClaimed } from './claimed-file';
import { Claims, isAsListed, placeOf } from './claims';
import { DENIED, hasCode, versionOf, type FileSystem } from './file-system';
import { InPlaceClaims } from './in-place';
import { Inspector } from './inspector';
import { Lister, type Look } from './lister';
import { RootFolder, type UseRecord } from './root-folder';
import type { FileSource } from './settings';
import { isTakenFile, readTaken } from './taken-file';
import { isVisible } from './walk';

const MAY_BE_FILE =
  'the server does not say whether it is a file or an empty folder. If it is a file, have the server give it no execute permission. If it is a folder, remove it or leave it out with "match"';

const MAY_NOT_MOVE =
  'If the account may only get and delete files, set "after: delete", or "after: keep" if it may only get them';

const MAY_NOT_WRITE = 'Give Millrace write access, or set "after: keep" for a read-only mailbox';

/** A mailbox in a folder or on an SFTP server. */
export class FileMailbox implements Mailbox {
  readonly files: Inspector;
  private readonly root: string;
  /** A mailbox on a server is the partner's, and is never created. */
  private readonly folder?: RootFolder;
  private readonly selection: Selection;
  private readonly obstacles = new Obstacles();
  private readonly lister: Lister;
  /** Names that `recursive` had to examine, and that turned out to be files which are not taken. */
  private unwanted = new Set<string>();
  /** The version of the folder, if its last listing found nothing to take or to look at again. */
  private emptyVersion?: string;
  private readonly held: Claims;
  private readonly inPlace: InPlaceClaims;
  private readonly archive: Archive;
  private readonly unreadable: Archive;

  constructor(
    private readonly fs: FileSystem,
    private readonly source: FileSource,
    use?: UseRecord,
  ) {
    this.root = folderPath(source.path);
    this.selection = new Selection(source);
    this.lister = new Lister(fs, this.root, source.after !== 'keep');
    this.held = new Claims(fs, this.root, this.selection, this.obstacles);
    this.files = new Inspector(fs, this.root, source, this.selection, this.held, this.obstacles);
    this.inPlace = new InPlaceClaims(fs, this.root, this.files, this.obstacles);
    this.folder = use && fs.local ? new RootFolder(fs, source, use) : undefined;
    this.archive = this.archiveAt(source.archive);
    this.unreadable = this.archiveAt(source.unreadable);
  }

  private archiveAt(path: string): Archive {
    return new Archive(this.fs, folderPath(posix.isAbsolute(path) ? path : `${this.root}/${path}`));
  }

  isStillEmpty(): boolean {
    return this.emptyVersion !== undefined && this.emptyVersion === this.folderVersion();
  }

  private folderVersion(): string | undefined {
    return this.fs.versionOfFolder?.(`${this.root}/.`);
  }

  async list(isKept?: (path: string) => boolean, isReleased?: (file: MailFile) => boolean): Promise<MailFile[]> {
    if (this.isStillEmpty()) return [];
    const version = this.folderVersion();
    this.emptyVersion = undefined;
    const { root, selection, obstacles, lister } = this;
    const { recursive } = this.source;
    const { marker } = selection;
    const excluded = [this.archive.root, this.unreadable.root];
    if (excluded.includes(root)) throw new Error('"archive" and "unreadable" must not be the mailbox itself.');
    const thorough = lister.isThoroughDue;
    if (thorough) obstacles.expire();
    const unwanted = thorough ? new Set<string>() : this.unwanted;
    const files: MailFile[] = [];
    const look: Look = {
      wanted: (path, name) => isVisible(path, name) && !obstacles.has(path) && (recursive || selection.needs(path)),
      isKnown: (path) => isKept?.(selection.fileOf(path)) || this.unwanted.has(path),
      concerned: (name) => (marker ? [name, marker.is(name) ? selection.fileOf(name) : marker.of(name)] : [name]),
      onFile(path, facts) {
        if (recursive && !selection.needs(path)) unwanted.add(path);
        else files.push({ path, sizeBytes: facts.sizeBytes, modifiedMs: facts.modifiedMs, version: versionOf(facts) });
      },
      onEmptyFolder(path, facts) {
        if (selection.isMarker(path)) look.onFile(path, facts);
        else if (facts.sizeBytes > 0 && selection.takes(path) && !excluded.includes(posix.join(root, path)))
          obstacles.add(path, MAY_BE_FILE, 0);
      },
      onFolder: (path) => recursive && path !== 'lost+found' && !excluded.includes(posix.join(root, path)),
      onDenied: (path, error) => obstacles.add(path, errorText(error)),
    };
    await this.folder?.require();
    await this.files.around(files, () => lister.look(look, thorough));
    this.unwanted = unwanted;
    if (thorough && files.length === 0 && !lister.hasEnteredFolders && !this.obstacle()) this.emptyVersion = version;
    return selection.ready(files, isKept, isReleased);
  }

  async isAsListed(file: Pick<MailFile, 'path' | 'version'>): Promise<boolean> {
    return (await this.files.find(file))?.version === file.version;
  }

  get unmarked(): number {
    return this.selection.unmarked;
  }

  obstacle(): string | undefined {
    return this.obstacles.describe();
  }

  async claim(claimId: string, files: MailFile[]): Promise<boolean[]> {
    const { fs, root } = this;
    await this.folder?.require();
    if (this.source.after !== 'keep') return this.take(claimId, files);
    return mapOverlapped(files, fs.overlap, async (file) => isAsListed(await fs.facts(placeOf(root, file)), file));
  }

  private async take(claimId: string, files: MailFile[]): Promise<boolean[]> {
    const { held, refusals } = await this.held.take(claimId, files);
    const { local } = this.fs;
    const movesNone = refusals.size > 0 && !held.includes(true) && !files.some(({ at }) => at);
    if (movesNone && !local && this.source.after === 'delete') return this.inPlace.take(files);
    for (const [{ at, path }, cause] of refusals)
      this.obstacles.add(at ?? path, movesNone ? `${cause}. ${local ? MAY_NOT_WRITE : MAY_NOT_MOVE}` : cause);
    return held;
  }

  /** Its claim has not moved it. */
  private stays(file: MailFile): boolean {
    return this.source.after === 'keep' || file.inPlace === true;
  }

  read(claimId: string, file: MailFile): AsyncIterable<Buffer> {
    const { fs, root, source } = this;
    const path = this.stays(file) ? placeOf(root, file) : `${this.held.folderOf(claimId)}/${file.path}`;
    return readClaimed(fs, path, file, source, (error) => this.whyUnopened(error, file));
  }

  /** A file is gone only if the mailbox that held it is there. */
  private async whyUnopened(error: unknown, file: MailFile): Promise<Error> {
    await this.folder?.require();
    if (!(await this.fs.facts(`${this.root}/.`)))
      return new Error(`The mailbox ${locationOf(this.source)} is missing.`);
    if (!this.stays(file)) await this.held.requireHome();
    return new FileGoneError(`${file.path} cannot be opened: ${errorText(error)}`, { cause: error });
  }

  async finish(
    claimId: string,
    files: { file: MailFile; readable: boolean }[],
    onCopy?: OnCopy,
  ): Promise<(string | undefined)[]> {
    const { fs, root } = this;
    const { after, archiveFor = Infinity } = this.source;
    if (after === 'keep') return [];
    if (files[0]?.file.inPlace) return this.inPlace.finish(claimId, files);
    await this.folder?.require();
    if (files.some(({ readable }) => readable)) await this.held.requireHome();
    const folder = this.held.folderOf(claimId);
    const pathsOf = (wanted: boolean) =>
      files.filter(({ readable }) => readable === wanted).map(({ file }) => file.path);
    const remove = (paths: string[]) => mapOverlapped(paths, fs.overlap, (path) => fs.remove(`${folder}/${path}`));

    const byPath = new Map(files.map(({ file }) => [file.path, file]));
    const noteCopy = onCopy && ((path: string, version: string) => onCopy(byPath.get(path) as MailFile, version));

    await remove(files.flatMap(({ file }) => this.selection.markerOf(file) ?? []));
    // Once a file is removed, what its writer adds through an open handle is lost without a trace.
    const watched = new Set(files.flatMap(({ file, readable }) => (readable && file.checksum ? file.path : [])));
    const retained = new Archive(fs, this.held.retainedFolderOf(claimId));
    const stored = after === 'delete' ? [...watched] : pathsOf(true);
    if (after === 'delete') await remove(pathsOf(true).filter((path) => !watched.has(path)));
    const places = await (after === 'delete'
      ? retained.store(claimId, folder, stored)
      : this.archive.store(claimId, folder, stored, {
          original: (path) => (watched.has(path) ? retained : undefined),
          copied: archiveFor < WATCH_MS,
          onCopy: noteCopy,
        }));
    await this.unreadable.store(claimId, folder, pathsOf(false), { onCopy: noteCopy }).catch((error: unknown) => {
      // A file that cannot be opened cannot be copied to another file system, but it can still be moved on its own.
      if (!hasCode(error, DENIED)) throw error;
      return this.archiveAt('.unreadable').store(claimId, folder, pathsOf(false));
    });
    await this.held.end(claimId);

    const placeByPath = new Map(stored.map((path, at) => [path, places[at] as string]));
    return files.map(({ file: { path } }) =>
      watched.has(path) ? withinMailbox(root, placeByPath.get(path) as string, this.source.archive) : undefined,
    );
  }

  async findTaken(claimId: string, file: MailFile, archivedAs?: string): ReturnType<Mailbox['findTaken']> {
    const { fs, root } = this;
    // In the order in which a file moves, so that one which is put away meanwhile is still found.
    const looks = [
      () => (this.stays(file) ? [placeOf(root, file)] : this.held.placesOf(claimId, file.path)),
      () => this.archive.placesOf(claimId, file.path),
      () => this.unreadable.placesOf(claimId, file.path),
    ];
    for (const look of looks) {
      for (const path of await look())
        if (await isTakenFile(fs, path, file, archivedAs)) return () => readTaken(fs, path, file, archivedAs);
    }
    if (!(await fs.facts(`${root}/.`))) throw new Error(`The mailbox ${locationOf(this.source)} is missing.`);
    return undefined;
  }

  claims(): Promise<string[]> {
    return this.held.ids();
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
    this.lister.close();
    this.files.close();
    return this.fs.close();
  }
}

/** A place that moves with the mailbox is given from there. */
function withinMailbox(root: string, place: string, archive: string): string {
  if (place.startsWith(`${root}/`)) return place.slice(root.length + 1);
  return posix.isAbsolute(archive) ? place : posix.relative(root, place);
}
