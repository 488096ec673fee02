import { setTimeout as sleep } from 'node:timers/promises';
import { mapOverlapped, WATCH_MS, type MailboxFiles, type OpenedFile } from '#connectors';
import { MiB, steadyNow, whole } from '#core';
import { AppendedRows, CompletenessCheck, CutEnds, wrapperOfFile, type Content } from '#formats';
import { claimIdOf, readIntake, type PolledMailbox, type RouteStore, type TakenFile } from '#store';
import type { Watched } from './growth-watch';
import type { ReadOnceGuard } from './read-once';
import { expectsPauses, PAUSE_MS } from './unfinished-files';
import type { WatchList } from './watch-list';

const AT_ONCE = 32;
/** Long enough for another poller to take over from one that died while it put a file away. */
const PUT_AWAY_MS = 15_000;
const LOOK_AGAIN_MS = 50;
const MOST_BLANK_BYTES = 64;
/** A grown file is read from its start, so the rest of a larger one waits until it has stopped growing. */
const MOST_REREAD_BYTES = 64 * MiB;

const MAY_BE_ROWS =
  'it may be further rows of the file that had its name before, without their header. If so, correct it by adding the header. If it is a table of its own, retry it';
const MAY_BE_REST =
  'it may be the rest of the file that had its name before, which did not end as a whole file does. If so, the end of that file went out cut: ask the sender. If it is a file of its own, retry it';
const FOLLOWS_EARLY_END =
  'it seems to continue the file that had its name before, so what went out of the end of that file is incomplete: ask the sender. To deliver these rows, correct it by adding what they lack of a whole file';

/** The file to claim, or why it stays: its writer may continue (`unfinished`), or it waits for the next poll. */
export type ScreeningResult = TakenFile | 'unfinished' | 'later';

/** What is known of the previous file with the same name. */
interface EarlierFile {
  watched: Watched;
  /** If that file can still be read: what is needed to parse a continuation of it. */
  end?: { lead: Buffer; modifiedMs: number };
}

/** A file's content after its `lead`, if it has one. */
function contentOf({ lead, sizeBytes }: Pick<TakenFile, 'lead' | 'sizeBytes'>, opened: OpenedFile): Content {
  if (!lead) return { sizeBytes, read: (offset, bytes) => opened.read(offset, bytes) };
  const head = Buffer.from(lead, 'base64');
  return {
    sizeBytes: head.length + sizeBytes,
    async *read(offset, bytes) {
      const part = head.subarray(offset, offset + bytes);
      if (part.length > 0) yield part;
      yield* opened.read(Math.max(0, offset - head.length), bytes - part.length);
    },
  };
}

/** Inspects a new intake's files before they are claimed: is each complete, and does it continue another? */
export class Screening {
  private readonly completeness: CompletenessCheck;
  private readonly appended?: AppendedRows | CutEnds;

  constructor(
    private readonly store: RouteStore,
    private readonly watches: WatchList,
    private readonly guard: ReadOnceGuard,
  ) {
    this.completeness = new CompletenessCheck(store.route.read, store.route.group !== undefined);
    this.appended = AppendedRows.of(store.route.read) ?? CutEnds.of(store.route.read);
  }

  /** Starts tracking renames: they can show that a file is complete when its content does not. */
  prepare({ source, mailbox }: PolledMailbox): void {
    if (expectsPauses(source)) mailbox.files?.noteMoves();
  }

  /** `copies` is set when this may be a retry, and holds the files that the earlier attempt copied. */
  async screen(
    polled: PolledMailbox,
    intake: string,
    files: TakenFile[],
    copies?: Record<string, string>,
  ): Promise<ScreeningResult[]> {
    const inspector = polled.mailbox.files;
    const mustEvaluate = expectsPauses(polled.source) || files.some(({ earlier }) => earlier);
    if (!inspector || !(mustEvaluate || (await this.guard.isNeeded(polled)))) return files;
    const watch = mustEvaluate ? await this.watches.current(polled) : undefined;
    const claimId = copies && claimIdOf(this.store.route.name, intake);
    const deadlineMs = steadyNow() + PUT_AWAY_MS;

    return mapOverlapped(files, AT_ONCE, async (file, place): Promise<ScreeningResult> => {
      const copied = copies?.[place];
      if (copied) return this.guard.putAway(polled, JSON.parse(copied) as TakenFile);
      // What an earlier attempt has moved stays in the claim.
      const isClaimed = claimId !== undefined && (await inspector.findClaimed(file, claimId)) !== undefined;
      if (file.at && !isClaimed && !watch?.isDue(file)) return 'later';
      let watched = file.at ? undefined : watch?.latest(file.path);
      let previous = watched && (await this.previousFileOf(watched, inspector));
      // If it were left for the next poll, newer files would overtake it.
      while (watched && !previous && !isClaimed) {
        if (steadyNow() > deadlineMs) return 'later';
        await sleep(LOOK_AGAIN_MS);
        watched = (await this.watches.current(polled))?.latest(file.path);
        previous = watched && (await this.previousFileOf(watched, inspector));
      }
      const evaluate = (opened: OpenedFile) =>
        mustEvaluate ? this.evaluate(polled, file, opened, previous, isClaimed) : Promise.resolve(file);
      if (isClaimed || file.at || !(await this.guard.isNeeded(polled)))
        return (await inspector.inspect(file, claimId, evaluate)) ?? file;
      return this.guard.inspect({ polled, inspector, intake, place, file, isRepeat: copies !== undefined }, evaluate);
    });
  }

  /** Gives nothing while that file is being put away, and cannot be found. */
  private async previousFileOf(watched: Watched, inspector: MailboxFiles): Promise<EarlierFile | undefined> {
    const { appended, store } = this;
    const { intake, kept, done } = watched.intakeWatch;
    if (kept || !appended || wrapperOfFile(store.route.read, watched.path)) return { watched };
    const claimId = done ? undefined : claimIdOf(store.route.name, intake);
    const found = await (claimId ? inspector.findClaimed(watched, claimId) : inspector.find(watched));
    const lead =
      found &&
      (await inspector.inspect(found, claimId, (opened) =>
        appended.leadOf(contentOf({ lead: watched.lead, sizeBytes: found.sizeBytes }, opened)),
      ));
    if (lead) return { watched, end: { lead, modifiedMs: found.modifiedMs } };
    return done || !(await readIntake(store.routeKeys, intake))?.intake.watch ? { watched } : undefined;
  }

  private async evaluate(
    { source, mailbox }: PolledMailbox,
    listed: TakenFile,
    opened: OpenedFile,
    previous: EarlierFile | undefined,
    isClaimed: boolean,
  ): Promise<ScreeningResult> {
    const { quietAtMs = 0, ...facts } = listed;
    const file: TakenFile = { ...facts, movedIn: undefined, ...(await this.relationOf(listed, opened, previous)) };
    if (!isClaimed && Date.now() < quietAtMs && !file.blank) {
      const isWhole =
        (await this.completeness.isEvident(file.path, contentOf(file, opened))) ||
        (await mailbox.files?.cameWhole(listed));
      if (!isWhole || (file.earlier && file.sizeBytes > MOST_REREAD_BYTES)) return 'unfinished';
    }
    // A kept file may be rewritten anywhere, so its checksum covers all of it. Old ones get none: it costs too much.
    const isKept = source.after === 'keep' || mailbox.files?.takesInPlace === true;
    if (!isKept || file.modifiedMs > Date.now() - WATCH_MS)
      file.checksum = await opened.checksum(file.sizeBytes, isKept);
    return file;
  }

  /** Whether the file continues or rewrites content that was taken before. */
  private async relationOf(file: TakenFile, opened: OpenedFile, previous?: EarlierFile): Promise<Partial<TakenFile>> {
    const { watched, end } = previous ?? {};
    const { earlier } = file;
    if (earlier) {
      if (await opened.matches(earlier.checksum, earlier.sizeBytes)) return this.restOf(file, earlier);
      const fault = `it was rewritten after its first ${earlier.sizeBytes} bytes had been taken, so what went out differs from it. A retry delivers all of it`;
      return { fault, lead: undefined };
    }
    if (!watched) return {};
    if (watched.intakeWatch.kept) {
      const { sizeBytes, checksum, intakeWatch } = watched;
      const hasGrown = file.sizeBytes > sizeBytes && (await opened.matches(checksum, sizeBytes));
      return hasGrown ? this.restOf(file, { intake: intakeWatch.intake, sizeBytes, checksum }) : {};
    }
    const isShort = file.sizeBytes <= MOST_BLANK_BYTES && this.store.route.read.format !== 'raw';
    const isBlank = isShort && /^\s+$/.test(String(await whole(opened.read(0, file.sizeBytes))));
    const isTable = this.appended instanceof AppendedRows;
    if (isBlank) return end && isTable ? { lead: end.lead.toString('base64') } : { blank: true };
    const follows = end && (await this.appended?.follow(end.lead, contentOf(file, opened)));
    // What was renamed into place was not appended.
    if (!follows || (file.movedIn && !(isTable && follows === 'certain'))) return {};
    const isSoon = file.modifiedMs - end.modifiedMs < PAUSE_MS;
    // The lead holds neither the earlier file's last group, nor the rows that `skipLast` took for its footer.
    const { group, read } = this.store.route;
    if (follows === 'certain' || (isTable && isSoon))
      return (group ?? read.skipLast) ? { fault: FOLLOWS_EARLY_END } : { lead: end.lead.toString('base64') };
    // A file that was taken so soon had been renamed into place, and was whole.
    return isSoon ? {} : { fault: isTable ? MAY_BE_ROWS : MAY_BE_REST };
  }

  private restOf({ sizeBytes }: TakenFile, earlier: NonNullable<TakenFile['earlier']>): Partial<TakenFile> {
    if (this.store.route.read.format !== 'raw') return { earlier };
    const fault = `it went out cut, with ${earlier.sizeBytes} bytes, and has grown to ${sizeBytes} since. A retry delivers all of it`;
    return { earlier, fault };
  }
}
