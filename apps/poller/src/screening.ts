import { setTimeout as sleep } from 'node:timers/promises';
import { mapOverlapped, WATCH_MS, type MailboxFiles, type OpenedFile } from '#connectors';
import { MiB, steadyNow, whole } from '#core';
import { AppendedRows, CompletenessCheck, CutEnds, wrapperOfFile, type Content } from '#formats';
import { claimIdOf, readIntake, type Inbox, type RouteStore, type TakenFile } from '#store';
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

/** The file as it is to be claimed; or that it stays, either because its writer may go on, or for the next look. */
export type ScreeningResult = TakenFile | 'unfinished' | 'later';

/** What is known of the file that had a name before. */
interface EarlierFile {
  watched: Watched;
  /** For a file that is still within reach: what it takes to read on from it. */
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

/** Looks into the files of a new intake before they are claimed: whether each is whole, and whether it continues another. */
export class Screening {
  private readonly completeness: CompletenessCheck;
  private readonly appended?: AppendedRows | CutEnds;

  constructor(
    private readonly store: RouteStore,
    private readonly watches: WatchList,
    private readonly guard: ReadOnceGuard,
  ) {
    this.completeness = new CompletenessCheck(store.route.read);
    this.appended = AppendedRows.of(store.route.read) ?? CutEnds.of(store.route.read);
  }

  /** Where its content does not show that a file is whole, the way in which it came may. */
  prepare({ source, mailbox }: Inbox): void {
    if (expectsPauses(source)) mailbox.files?.noteMoves();
  }

  /** `copies` is given where an earlier attempt may have begun, and holds the files that it has copied. */
  async screen(
    inbox: Inbox,
    intake: string,
    files: TakenFile[],
    copies?: Record<string, string>,
  ): Promise<ScreeningResult[]> {
    const inspector = inbox.mailbox.files;
    const judges = expectsPauses(inbox.source) || files.some(({ earlier }) => earlier);
    if (!inspector || !(judges || (await this.guard.isNeeded(inbox)))) return files;
    const watch = judges ? await this.watches.current(inbox) : undefined;
    const claimId = copies && claimIdOf(this.store.route.name, intake);
    const patientUntilMs = steadyNow() + PUT_AWAY_MS;

    return mapOverlapped(files, AT_ONCE, async (file, place): Promise<ScreeningResult> => {
      const copied = copies?.[place];
      if (copied) return this.guard.putAway(inbox, JSON.parse(copied) as TakenFile);
      // What an earlier attempt has moved stays in the claim.
      const isClaimed = claimId !== undefined && (await inspector.findClaimed(file, claimId)) !== undefined;
      if (file.at && !isClaimed && !watch?.isDue(file)) return 'later';
      let watched = file.at ? undefined : watch?.latest(file.path);
      let namesake = watched && (await this.namesakeOf(watched, inspector));
      // If it were left for the next look, younger files would pass it.
      while (watched && !namesake && !isClaimed) {
        if (steadyNow() > patientUntilMs) return 'later';
        await sleep(LOOK_AGAIN_MS);
        watched = (await this.watches.current(inbox))?.latest(file.path);
        namesake = watched && (await this.namesakeOf(watched, inspector));
      }
      const judge = (opened: OpenedFile) =>
        judges ? this.judge(inbox, file, opened, namesake, isClaimed) : Promise.resolve(file);
      if (isClaimed || file.at || !(await this.guard.isNeeded(inbox)))
        return (await inspector.inspect(file, claimId, judge)) ?? file;
      return this.guard.inspect({ inbox, inspector, intake, place, file, isRepeat: copies !== undefined }, judge);
    });
  }

  /** Gives nothing while that file is being put away, and cannot be found. */
  private async namesakeOf(watched: Watched, inspector: MailboxFiles): Promise<EarlierFile | undefined> {
    const { appended, store } = this;
    const { intake, kept, done } = watched.group;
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

  private async judge(
    { source, mailbox }: Inbox,
    listed: TakenFile,
    opened: OpenedFile,
    namesake: EarlierFile | undefined,
    isClaimed: boolean,
  ): Promise<ScreeningResult> {
    const { quietAtMs = 0, ...facts } = listed;
    const file: TakenFile = { ...facts, movedIn: undefined, ...(await this.relationOf(listed, opened, namesake)) };
    if (!isClaimed && Date.now() < quietAtMs && !file.blank) {
      const isWhole =
        (await this.completeness.isEvident(file.path, contentOf(file, opened))) ||
        (await mailbox.files?.cameWhole(listed));
      if (!isWhole || (file.earlier && file.sizeBytes > MOST_REREAD_BYTES)) return 'unfinished';
    }
    // A kept file may be written anew with a change anywhere in it, so all of it counts. That is too much for old ones.
    const isKept = source.after === 'keep';
    if (!isKept || file.modifiedMs > Date.now() - WATCH_MS)
      file.checksum = await opened.checksum(file.sizeBytes, isKept);
    return file;
  }

  /** How the file stands to what went out before. */
  private async relationOf(file: TakenFile, opened: OpenedFile, namesake?: EarlierFile): Promise<Partial<TakenFile>> {
    const { watched, end } = namesake ?? {};
    const { earlier } = file;
    if (earlier) {
      if (await opened.matches(earlier.checksum, earlier.sizeBytes)) return this.restOf(file, earlier);
      const fault = `it was rewritten after its first ${earlier.sizeBytes} bytes had been taken, so what went out differs from it. A retry delivers all of it`;
      return { fault, lead: undefined };
    }
    if (!watched) return {};
    if (watched.group.kept) {
      const { sizeBytes, checksum, group } = watched;
      const hasGrown = file.sizeBytes > sizeBytes && (await opened.matches(checksum, sizeBytes));
      return hasGrown ? this.restOf(file, { intake: group.intake, sizeBytes, checksum }) : {};
    }
    const isShort = file.sizeBytes <= MOST_BLANK_BYTES && this.store.route.read.format !== 'raw';
    const isBlank = isShort && /^\s+$/.test(String(await whole(opened.read(0, file.sizeBytes))));
    const isTable = this.appended instanceof AppendedRows;
    if (isBlank) return end && isTable ? { lead: end.lead.toString('base64') } : { blank: true };
    const follows = end && (await this.appended?.follow(end.lead, contentOf(file, opened)));
    // What was renamed into place was not appended.
    if (!follows || (file.movedIn && !(isTable && follows === 'certain'))) return {};
    const isSoon = file.modifiedMs - end.modifiedMs < PAUSE_MS;
    if (follows === 'certain' || (isTable && isSoon)) return { lead: end.lead.toString('base64') };
    // A file that was taken so soon had been renamed into place, and was whole.
    return isSoon ? {} : { fault: isTable ? MAY_BE_ROWS : MAY_BE_REST };
  }

  private restOf({ sizeBytes }: TakenFile, earlier: NonNullable<TakenFile['earlier']>): Partial<TakenFile> {
    if (this.store.route.read.format !== 'raw') return { earlier };
    const fault = `it went out cut, with ${earlier.sizeBytes} bytes, and has grown to ${sizeBytes} since. A retry delivers all of it`;
    return { earlier, fault };
  }
}
