import { mapOverlapped, WATCH_MS, type MailboxFiles } from '#connectors';
import { steadyNow } from '#core';
import type { TakenFile, Watch, WatchedFile } from '#store';

/** Files per mailbox. Beyond this, the oldest watches end early. */
const MOST_WATCHED = 200_000;
/** How many files are examined in a second, at most. Half of them are the newest, and the others take turns. */
const EXAMINED_ON_DISK = 2000;
const EXAMINED_ON_SERVER = 200;
/** After a long gap, a poll catches up on at most this many seconds of checks. */
const MOST_SECONDS = 10;
const AT_ONCE = 32;

interface IntakeWatch extends Omit<Watch, 'files'> {
  files: Watched[];
  atMs: number;
  /** Takes it out of the store. */
  remove(): Promise<void>;
}

export interface Watched extends WatchedFile {
  intakeWatch: IntakeWatch;
}

/** Watches a mailbox's files of the last hour, since a writer that still has one open may append to it. */
export class GrowthWatch {
  /** By intake, oldest first. */
  private readonly intakeWatches = new Map<string, IntakeWatch>();
  /** The latest file that had each path. */
  private readonly byPath = new Map<string, Watched>();
  /** The files that have been put away, by where they lie. */
  private readonly byPlace = new Map<string, Watched>();
  private roundRobin = this.byPlace.values();
  private newest: Watched[] = [];
  private growing = new Set<Watched>();
  private count = 0;
  private examinedMs = 0;
  private readonly perSecond: number;

  constructor(
    private readonly files: Pick<MailboxFiles, 'find'>,
    isOnDisk: boolean,
    private readonly most = MOST_WATCHED,
  ) {
    this.perSecond = isOnDisk ? EXAMINED_ON_DISK : EXAMINED_ON_SERVER;
  }

  get isEmpty(): boolean {
    return this.intakeWatches.size === 0;
  }

  has(intake: string): boolean {
    return this.intakeWatches.has(intake);
  }

  latest(path: string): Watched | undefined {
    return this.byPath.get(path);
  }

  /** Whether a file that `grown` gave has not been taken since. */
  isDue({ at = '', earlier }: TakenFile): boolean {
    return this.byPlace.get(at)?.intakeWatch.intake === earlier?.intake;
  }

  add(watch: Watch, atMs: number, remove: () => Promise<void>): void {
    const replaced = this.intakeWatches.get(watch.intake);
    if (replaced) this.drop(replaced);
    for (const [intake, path] of watch.follows) {
      const earlier = this.intakeWatches.get(intake)?.files.find((file) => file.path === path);
      if (earlier) this.forget(earlier);
    }
    const intakeWatch: IntakeWatch = { ...watch, files: [], atMs, remove };
    intakeWatch.files = watch.files.map(({ path, sizeBytes, checksum, lead, at }) => ({
      path,
      sizeBytes,
      checksum,
      lead,
      at,
      intakeWatch,
    }));
    this.intakeWatches.set(intakeWatch.intake, intakeWatch);
    this.count += intakeWatch.files.length;
    for (const file of intakeWatch.files) {
      if ((this.byPath.get(file.path)?.intakeWatch.intake ?? '') < intakeWatch.intake) this.byPath.set(file.path, file);
      if (file.at === undefined) continue;
      this.byPlace.set(file.at, file);
      this.newest.push(file);
    }
    if (this.newest.length > 2 * this.perSecond) this.newest = this.newest.slice(-this.perSecond);
  }

  /** Gives the files that are known to have grown, as they are now, and ends the watches whose time is up. */
  async grown(thorough: boolean): Promise<TakenFile[]> {
    await this.expire();
    const examined = new Set([...this.growing, ...(thorough ? this.byPlace.values() : this.nextToExamine())]);
    const grown = await this.examine([...examined].filter((file) => this.byPlace.get(file.at ?? '') === file));
    this.growing = new Set(grown.keys());
    return [...grown.values()];
  }

  private nextToExamine(): Watched[] {
    const seconds = Math.min(MOST_SECONDS, (steadyNow() - this.examinedMs) / 1000);
    if (seconds < 0.5) return [];
    this.examinedMs = steadyNow();
    const half = Math.ceil((seconds * this.perSecond) / 2);
    const files = this.newest.slice(-half);
    for (let left = Math.min(half, this.byPlace.size); left > 0;) {
      const { value } = this.roundRobin.next();
      if (!value) this.roundRobin = this.byPlace.values();
      else {
        files.push(value);
        left--;
      }
    }
    return files;
  }

  private async examine(files: Watched[]): Promise<Map<Watched, TakenFile>> {
    const grown = new Map<Watched, TakenFile>();
    await mapOverlapped(files, AT_ONCE, async (file) => {
      const { sizeBytes, checksum, lead, intakeWatch } = file;
      const now = await this.files.find(file);
      if (!now || now.sizeBytes <= sizeBytes) return;
      grown.set(file, { ...now, lead, earlier: { intake: intakeWatch.intake, sizeBytes, checksum } });
    });
    return grown;
  }

  /** Each file is examined once more first, since it may have grown while no poller ran. */
  private async expire(): Promise<void> {
    for (const intakeWatch of this.intakeWatches.values()) {
      if (!intakeWatch.done) continue;
      if (intakeWatch.atMs > Date.now() - WATCH_MS && this.count <= this.most) return;
      // Keep it while the watches that it follows exist, or their files would look as if not yet taken again.
      if (intakeWatch.follows.some(([intake]) => this.intakeWatches.has(intake))) continue;
      const live = intakeWatch.files.filter(
        (file) => (file.at ? this.byPlace.get(file.at) : this.latest(file.path)) === file,
      );
      const grown = await this.examine(live);
      for (const file of grown.keys()) this.growing.add(file);
      if (grown.size > 0) continue;
      await intakeWatch.remove();
      this.drop(intakeWatch);
    }
  }

  private drop(intakeWatch: IntakeWatch): void {
    this.intakeWatches.delete(intakeWatch.intake);
    this.count -= intakeWatch.files.length;
    for (const file of intakeWatch.files) this.forget(file);
  }

  private forget(file: Watched): void {
    if (this.byPath.get(file.path) === file) this.byPath.delete(file.path);
    if (file.at && this.byPlace.get(file.at) === file) this.byPlace.delete(file.at);
  }
}
