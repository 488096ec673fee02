import { locationOf } from '../location';
import { folderPath } from '../paths';
import { DENIED, hasCode, type FileSystem } from './file-system';
import type { FilePlace } from './settings';
import { makeDurableFolder } from './walk';

/** What is remembered of a folder that has been used. */
export interface FolderUse {
  /** Of the file system that it lay on, unless that is `/`. Losing that may leave an empty folder in its place. */
  mountPoint?: string;
}

/** Keeps one folder's use for all replicas, and across restarts. */
export interface UseRecord {
  /** Gives nothing before the first use. */
  load(): Promise<FolderUse | undefined>;
  save(use: FolderUse): Promise<void>;
}

/** A folder that has been used is not there any more. */
export class FolderMissingError extends Error {}

/**
 * The folder of a mailbox or a destination. It is created at its first use only. After that its absence means that a share
 * is not mounted, or that somebody has moved it, and a new one would be a folder in which the partner never looks.
 */
export class RootFolder {
  private readonly path: string;
  private readonly location: string;
  /** The identity of the folder that was last found fit. */
  private accepted?: string;

  constructor(
    private readonly fs: FileSystem,
    place: FilePlace,
    private readonly record: UseRecord,
  ) {
    this.path = folderPath(place.path);
    this.location = locationOf(place);
  }

  /** Resolves if the folder can be used now, and otherwise says what to do. As a rule it costs one `facts`. */
  async require(): Promise<void> {
    const { fs, path, location, record } = this;
    let identity = await this.identify();
    if (identity !== undefined && identity === this.accepted) return;
    const earlier = await record.load();
    // Another process may have created the folder, and recorded that, since it was examined.
    identity ??= await this.identify();
    if (identity === undefined) {
      if (earlier) {
        throw new FolderMissingError(
          `${location} is missing. It has been used before, so it is not created again. Mount it, put it back, or create it yourself.`,
        );
      }
      await makeDurableFolder(fs, '/', path);
      identity = await this.identify();
    }
    const { realPath = path, mountPoint } = (await fs.locate?.(path)) ?? {};
    const use: FolderUse = { mountPoint: (await this.isOnOwnDevice()) ? realPath : mountPoint };
    if (hasLostMount(realPath, earlier?.mountPoint, use.mountPoint) && (await fs.list(path, () => true)).length === 0) {
      throw new FolderMissingError(
        `${location} is empty, and what was mounted on ${earlier?.mountPoint} is gone. Mount it again. To use the bare folder instead, create a folder named .millrace in it.`,
      );
    }
    if (!earlier || earlier.mountPoint !== use.mountPoint) await record.save(use);
    this.accepted = identity;
  }

  /** Differs once another folder has taken its path, where the transport tells. Gives nothing if it is missing. */
  private async identify(): Promise<string | undefined> {
    try {
      const facts = await this.fs.facts(`${this.path}/.`);
      return facts && `${facts.device} ${facts.inode}`;
    } catch (error) {
      // An account may be allowed nothing but to upload.
      if (this.fs.local || !hasCode(error, [...DENIED, 'ENOTSUP'])) throw error;
      return '';
    }
  }

  /** For systems without a table of mounts. */
  private async isOnOwnDevice(): Promise<boolean> {
    const { fs, path } = this;
    if (!fs.local) return false;
    const [own, above] = [await fs.facts(`${path}/.`), await fs.facts(`${path}/..`)];
    return own?.device !== above?.device;
  }
}

/** A folder that has moved with its project is no longer below the earlier mount point. */
function hasLostMount(realPath: string, earlier: string | undefined, present = ''): boolean {
  return earlier !== undefined && `${realPath}/`.startsWith(`${earlier}/`) && present.length < earlier.length;
}
