import { folderPath, locationOf, type Place } from '../location';
import { DENIED, type FileSystem, tolerate } from './file-system';
import { makeDurableFolder } from './walk';

/** What is remembered of a folder that has been used. */
export interface FolderUse {
  /** A file system was mounted on it, so losing that leaves an empty folder in its place. */
  mounted?: true;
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
  private use?: FolderUse;

  constructor(
    private readonly fs: FileSystem,
    place: Extract<Place, { path: string }>,
    private readonly record: UseRecord,
  ) {
    this.path = folderPath(place.path);
    this.location = locationOf(place);
  }

  /** Resolves if the folder can be used now, and otherwise says what to do. As a rule it costs one or two `facts`. */
  async require(): Promise<void> {
    const { fs, path, location, record } = this;
    let use = await this.presentUse();
    if (use && this.use && use.mounted === this.use.mounted) return;
    const earlier = await record.load();
    // Another process may have created the folder, and recorded that, since it was examined.
    use ??= await this.presentUse();
    if (!use) {
      if (earlier) {
        throw new FolderMissingError(
          `${location} is missing. It has been used before, so it is not created again. Mount it, put it back, or create it yourself.`,
        );
      }
      await makeDurableFolder(fs, '/', path);
      use = {};
    }
    if (earlier?.mounted && !use.mounted && (await fs.list(path, () => true)).length === 0) {
      throw new FolderMissingError(
        `${location} is empty, and what was mounted on it is gone. Mount it again. To use the bare folder instead, create a folder named .millrace in it.`,
      );
    }
    if (!earlier || earlier.mounted !== use.mounted) await record.save(use);
    this.use = use;
  }

  /** Gives nothing if the folder is missing. */
  private async presentUse(): Promise<FolderUse | undefined> {
    const { fs, path } = this;
    // An account may be allowed nothing but to upload.
    if (!fs.local)
      return fs.facts(`${path}/.`).then(
        (facts) => facts && {},
        (error: unknown) => tolerate(...DENIED, 'ENOTSUP')(error) ?? {},
      );
    const facts = await fs.facts(`${path}/.`);
    if (!facts) return undefined;
    const above = await fs.facts(`${path}/..`);
    return above && above.device !== facts.device ? { mounted: true } : {};
  }
}
