import { examine, type Entry, type FileSystem, type Watch } from './file-system';
import { walk, type Walk } from './walk';

/** Fewer files than this cost too little to be worth leaving out. */
const CROWD = 1000;
/** The pause between thorough looks grows with the crowd, so that they take the same share of the time at any size. */
const PAUSE_MS_PER_FILE = 0.2;
/** To hear of a file that is moved away costs about as much as to list this many. */
const NAMES_PER_MOVE = 20;

export interface Look extends Walk {
  wanted(path: string, name: string): boolean;
  /** A wanted file that is of no interest unless it has changed. */
  isKnown(path: string): boolean;
  /** The names to examine when this one has changed, itself included. */
  concerned(name: string): string[];
}

interface CrowdedFolder {
  watch?: Watch;
  /** How many files its last listing passed over. */
  others: number;
  /** What the last look gave. */
  names: string[];
}

/**
 * Walks one mailbox again and again, at a cost that does not grow with a crowd of files that are known or not wanted.
 * Only a thorough look examines those. The looks between pass over them, and where the disk tells which names have
 * changed they do not list a crowded folder at all.
 */
export class Lister {
  private crowded = new Map<string, CrowdedFolder>();
  /** Those that the last look entered. One may have the name of a file that is still known. */
  private folders = new Set<string>();
  private thoroughAtMs = 0;

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    /** Whether the files that it finds are then moved away. */
    private readonly empties: boolean,
  ) {}

  get isThoroughDue(): boolean {
    return performance.now() >= this.thoroughAtMs;
  }

  /** In the last look. */
  get hasEnteredFolders(): boolean {
    return this.folders.size > 0;
  }

  async look(look: Look, thorough: boolean): Promise<void> {
    const { fs, root } = this;
    // A server's listing comes with the facts of every file, so there is nothing to save.
    if (!fs.local) return walk(fs, root, look);
    const before = this.crowded;
    const { folders } = this;
    this.crowded = new Map();
    this.folders = new Set();
    let crowd = 0;

    const onFolder = (path: string): boolean => {
      const enters = look.onFolder?.(path) !== false;
      if (enters) this.folders.add(path);
      return enters;
    };

    const remember = (folder: string, others: number, entries: Entry[]): Entry[] => {
      const watch = before.get(folder)?.watch;
      before.delete(folder);
      if (this.empties && entries.length * NAMES_PER_MOVE > others) watch?.close();
      this.crowded.set(folder, { watch, others, names: entries.map(({ name }) => name) });
      return entries;
    };

    const list = async (folder: string, wanted: (name: string) => boolean): Promise<Entry[]> => {
      const prefix = folder.length > root.length + 1 ? `${folder.slice(root.length + 1)}/` : '';
      const isKnown = (name: string) => look.isKnown(prefix + name) && !folders.has(prefix + name);
      const last = before.get(folder);
      const changed = thorough ? undefined : await last?.watch?.changed();
      if (last && changed) {
        const names = new Set([
          ...last.names.filter((name) => !isKnown(name)),
          ...changed.flatMap((name) => look.concerned(name)),
        ]);
        const entries = await examine(fs, folder, [...names].filter(wanted));
        return remember(folder, last.others, entries);
      }

      if (last) {
        // It starts ahead of the listing, so that nothing falls between them.
        last.watch?.close();
        last.watch = fs.watch?.(folder);
      }
      let others = 0;
      const entries = await fs.list(folder, (name) => {
        const known = isKnown(name);
        const examined = (thorough || !known) && wanted(name);
        if (known || !examined) others++;
        return examined;
      });
      crowd += others;
      return others < CROWD ? entries : remember(folder, others, entries);
    };

    try {
      await walk({ list }, root, { ...look, onFolder });
      if (thorough && crowd >= CROWD) this.thoroughAtMs = performance.now() + crowd * PAUSE_MS_PER_FILE;
    } catch (error) {
      this.close();
      throw error;
    } finally {
      for (const { watch } of before.values()) watch?.close();
    }
  }

  close(): void {
    for (const { watch } of this.crowded.values()) watch?.close();
    this.crowded.clear();
    this.thoroughAtMs = 0;
  }
}
