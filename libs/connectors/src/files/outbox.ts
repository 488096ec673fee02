import { posix } from 'node:path';
import { LocalFileSystem } from '../folder/file-system';
import { identityOf, locationOf, locationOfIdentity } from '../location';
import { Marker } from '../marker';
import { mapOverlapped } from '../overlap';
import { folderPath } from '../paths';
import type { DestinationRecords, FileNames } from '../sending/journal';
import { NameReservation } from '../sending/name-reservation';
import { givesUniqueNames } from '../sending/names';
import { StuckError } from '../sending/outcomes';
import { isRefusal, type Facts, type FileSystem } from './file-system';
import { allowsRereading } from './rereading';
import { FolderMissingError, RootFolder } from './root-folder';
import type { FileTarget } from './settings';
import { createEmpty } from './transfer';
import { foldersOf, makeDurableFolder, syncFolders } from './walk';

/** For `catch`: a refusal by the disk or server gives `undefined`. */
export function ignoreRefusal(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}

/** A folder that a destination delivers to, or did earlier. Paths are within it, or absolute. */
export class Folder {
  constructor(
    readonly fs: FileSystem,
    readonly root: string,
    readonly location: string,
  ) {}

  at(path: string): string {
    return posix.isAbsolute(path) ? path : `${this.root}/${path}`;
  }

  facts(path: string): Promise<Facts | undefined> {
    return this.fs.facts(this.at(path));
  }

  createEmpty(path: string): Promise<void> {
    return createEmpty(this.fs, this.at(path));
  }

  async remove(paths: string[]): Promise<void> {
    await mapOverlapped(paths, this.fs.overlap, (path) => this.fs.remove(this.at(path)));
  }

  /** Makes these files' names durable. */
  syncNames(paths: string[]): Promise<void> {
    return syncFolders(this.fs, foldersOf(paths.map((path) => this.at(path))));
  }
}

/** The folder that a destination delivers to now. */
export class Outbox extends Folder {
  readonly identity: string;
  /** The folder in which files are staged, or nothing with `staging: none`. */
  readonly staging?: string;
  readonly hasUniqueNames: boolean;
  readonly marker?: Marker;
  readonly names: FileNames;
  /** See `Holder.server`. */
  readonly server: string;
  private readonly rootFolder: RootFolder;
  private rereading?: Promise<boolean>;

  constructor(
    fs: FileSystem,
    readonly target: FileTarget,
    { useOf, names }: DestinationRecords,
  ) {
    super(fs, folderPath(target.path), locationOf(target));
    this.identity = identityOf(target);
    if (target.staging !== 'none') this.staging = target.staging === 'hidden' ? '.' : folderPath(target.staging);
    this.hasUniqueNames = givesUniqueNames(target.name);
    this.marker = Marker.from(target);
    this.names = names;
    this.server = fs.server ?? '';
    this.rootFolder = new RootFolder(fs, target, useOf(target));
  }

  /** Creates the folder at its first use, and fails if it has gone since. */
  async require(): Promise<void> {
    try {
      await this.rootFolder.require();
    } catch (error) {
      throw error instanceof FolderMissingError ? new StuckError(error.message, 'finding its folder') : error;
    }
  }

  async makeSubFolder(path: string): Promise<void> {
    if (path === '.' || (await this.facts(`${path}/.`))) return;
    // Making a folder makes those above it too.
    await this.require();
    await makeDurableFolder(this.fs, this.root, this.at(path));
  }

  /** Tried once, with a hidden file that is named after a delivery's `tag`. With `staging: none` there is no place for one. */
  async allowsRereading(tag: string): Promise<boolean> {
    if (this.staging === undefined) return false;
    this.rereading ??= allowsRereading(this.fs, this.at(posix.join(this.staging, `.millrace-${tag}-trial.tmp`)));
    return this.rereading.catch((error: unknown) => {
      this.rereading = undefined;
      throw error;
    });
  }

  newReservation(): NameReservation {
    return new NameReservation(this.names, (path) => this.facts(path).catch(ignoreRefusal).then(Boolean));
  }
}

/** The folder with this identity. One on a server can be reached only through the account of the present outbox. */
export function folderOf(identity: string, projectFolder: string, outbox: Outbox | undefined): Folder | undefined {
  const location = locationOfIdentity(identity, projectFolder);
  if (location === outbox?.location) return outbox;
  if (posix.isAbsolute(location)) return new Folder(new LocalFileSystem(location), location, location);
  if (!outbox?.server) return undefined;
  const root = { ...outbox.target, path: '/' };
  const account = locationOf(root);
  if (!location.startsWith(account)) return undefined;
  return new Folder(outbox.fs, `/${location.slice(account.length)}`.replace(/^\/~(\/|$)/, '.$1'), location);
}
