import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { mailboxTraits, type MailboxFiles, type OpenedFile } from '#connectors';
import { errorCode, errorText, formatSize, messageId, MiB, StoreAwayError, whole } from '#core';
import {
  claimIdOf,
  readIntake,
  type FileIntakes,
  type Inbox,
  type RouteStore,
  type TakenFile,
  type Upload,
} from '#store';
import { ReadOnceFiles } from './read-once-files';
import type { ScreeningResult } from './screening';

/** Larger content is streamed to the spill or the store. */
const HELD_BYTES = 8 * MiB;
/** Some servers remove a file a moment after it has been closed. */
const REMOVAL_MS = 1000;
const RETRY_MS = 1000;
const LOST =
  'it left the server while it was being taken, and did not reach the store. The server may let a file be read only once: ask the sender for it again';
const UNOPENED =
  'If the server lets a file be read only once, its content has not reached the store: ask the sender for it again';

/** A file of an intake that is being claimed. */
interface Taking {
  inbox: Inbox;
  inspector: MailboxFiles;
  intake: string;
  place: number;
  file: TakenFile;
  /** An earlier attempt may have opened it. */
  isRepeat: boolean;
}

/** The server has failed, as opposed to the store or the spill. */
class ReadError extends Error {}

/** What has become of a file that has been read. A `spent` one is still listed, but cannot be opened again. */
type StateAfterReading = 'stays' | 'gone' | 'spent';

/** An SFTP server's "Failure", which names no cause. */
const isBareFailure = (error: unknown): boolean => errorCode(error) === 'EFAILURE';

/**
 * Some SFTP servers remove a file when it is opened or once it has been read, and some refuse to open it again. There the
 * first reading has to be the one that counts, so it goes to the store, and the splitter reads that copy.
 */
export class ReadOnceGuard {
  private readonly reads = new Map<string, 'once' | 'again'>();
  private open = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly intakes: FileIntakes,
    private readonly stopping: AbortSignal,
  ) {}

  get isBusy(): boolean {
    return this.open > 0;
  }

  /** Only OpenSSH is trusted, and only once a file has stayed. */
  async isNeeded(inbox: Inbox): Promise<boolean> {
    if (!mailboxTraits(inbox.source).mayBeReadOnce) return false;
    return (await this.readsOf(inbox)) !== 'again' || !(await inbox.mailbox.files?.isOrdinary());
  }

  /** Gives the verdict of `judge` for a file that stays on the server, and for any other its entry with the copy. */
  async inspect(taking: Taking, judge: (opened: OpenedFile) => Promise<ScreeningResult>): Promise<ScreeningResult> {
    const { inbox, inspector, file, isRepeat } = taking;
    const reads = await this.readsOf(inbox);
    const mayGo = reads === 'once' || (!reads && !(await inspector.isOrdinary()));
    if (mayGo) {
      if (await new ReadOnceFiles(this.store, inbox).has(file)) return 'later';
      const found = await inspector.find(file);
      if (!found && isRepeat) return { ...file, gone: true, fault: LOST };
      if (found?.version !== file.version || !(await this.hasRoomFor(taking))) return 'later';
    }
    this.stopping.throwIfAborted();
    this.open++;
    try {
      return await this.read(taking, mayGo, judge);
    } finally {
      this.open--;
    }
  }

  /** What is left to do for a file whose copy is kept. It may be repeated. */
  async putAway(inbox: Inbox, entry: TakenFile): Promise<TakenFile> {
    if (entry.staysListed) await new ReadOnceFiles(this.store, inbox).add(entry);
    await inbox.mailbox.files?.removeMarker(entry);
    return entry;
  }

  private async read(
    taking: Taking,
    mayGo: boolean,
    judge: (opened: OpenedFile) => Promise<ScreeningResult>,
  ): Promise<ScreeningResult> {
    const { inbox, file } = taking;
    const seen = await this.openFirst(taking, async (opened) => {
      const isGone = await this.isGone(taking).catch((error: unknown) => {
        // It is copied in any case, and looked for again afterwards.
        if (!mayGo) throw error;
      });
      if (isGone) this.noteGone(taking).catch(() => undefined);
      if (!isGone && !mayGo) return { outcome: await judge(opened) };
      const copy = await this.copy(taking, opened);
      // From here on, no failure may cost the copy.
      return { copy, outcome: isGone ? undefined : await judge(opened).catch((): ScreeningResult => 'later') };
    });
    if (!seen || seen === 'later') return seen ?? file;
    const { copy, outcome } = seen;
    if (copy) {
      const fate = outcome ? await this.persist(taking, () => this.fateOf(taking)) : 'gone';
      const isOnlyCopy = fate !== 'stays' && !(await this.persist(taking, () => this.isOvertaken(taking)));
      if (isOnlyCopy) return this.keep(taking, copy, fate);
    }
    if (copy && !Buffer.isBuffer(copy)) await this.discard(copy);
    await this.note(inbox, 'again');
    return outcome ?? file;
  }

  /** A file that the server fails to open at a second attempt too must not hold up the others. */
  private async openFirst<T>(
    { inspector, file, isRepeat }: Taking,
    task: (opened: OpenedFile) => Promise<T>,
  ): Promise<T | 'later' | undefined> {
    let isOpen = false;
    try {
      return await inspector.inspect(file, undefined, (opened) => {
        isOpen = true;
        return task(opened);
      });
    } catch (error) {
      if (isOpen || !isRepeat || !isBareFailure(error) || (await inspector.isOrdinary())) throw error;
      inspector.passOver(file, `${errorText(error)}. ${UNOPENED}`);
      return 'later';
    }
  }

  /** It is tried at once as well, since the copy is only in this process until the answer is known. */
  private async fateOf(taking: Taking): Promise<StateAfterReading> {
    const fate = await this.reopen(taking);
    if (fate !== 'stays') return fate;
    await sleep(REMOVAL_MS);
    return this.reopen(taking);
  }

  private async reopen(taking: Taking): Promise<StateAfterReading> {
    if (await this.isGone(taking)) return 'gone';
    const claimId = claimIdOf(this.store.route.name, taking.intake);
    const opens = await taking.inspector
      .inspect(taking.file, claimId, () => Promise.resolve(true))
      .catch((error: unknown) => {
        if (!isBareFailure(error) && errorCode(error) !== 'ENOTSUP') throw error;
      });
    if (await this.isGone(taking)) return 'gone';
    return opens ? 'stays' : 'spent';
  }

  /** Another poller may have claimed it meanwhile. */
  private async isGone({ inspector, file, intake }: Taking): Promise<boolean> {
    if (await inspector.find(file)) return false;
    return !(await inspector.findClaimed(file, claimIdOf(this.store.route.name, intake)));
  }

  /** A poller that has stalled finds its file gone too, if another has taken over and put it away. */
  private async isOvertaken({ inbox, intake }: Taking): Promise<boolean> {
    if ((await readIntake(this.store.routeKeys, intake))?.intake.state === 'claiming') return false;
    return (await this.store.places.readsOf(inbox.source)) === 'again';
  }

  private async noteGone(taking: Taking): Promise<void> {
    if (!(await this.isOvertaken(taking))) await this.note(taking.inbox, 'once');
  }

  /** Whatever could refuse the content has to do so before the file is opened. */
  private async hasRoomFor(taking: Taking): Promise<boolean> {
    const { payloads } = this.store;
    const { inspector, file } = taking;
    const limits = this.store.limits();
    if (payloads.spill && file.sizeBytes > HELD_BYTES) {
      await this.discard(await payloads.upload(this.blobOf(taking), [Buffer.alloc(1)], 1));
      return true;
    }
    const largest = payloads.largestUpload;
    if (file.sizeBytes > largest) {
      const cause = `the server may let it be read only once, and without store.spill the store takes ${formatSize(largest)}`;
      inspector.passOver(file, `${cause}. Set store.spill`);
      return false;
    }
    const usedBytes = await payloads.usedBytes();
    if (usedBytes + file.sizeBytes < 0.9 * limits.memoryBytes) return true;
    throw new Error(`the store has no room for ${file.path} now; set store.spill, or raise store.memory`);
  }

  private async copy(taking: Taking, opened: OpenedFile): Promise<Buffer | Upload> {
    if (taking.file.sizeBytes <= HELD_BYTES) return whole(opened.readToEnd());
    async function* content() {
      try {
        yield* opened.readToEnd();
      } catch (cause) {
        throw new ReadError((cause as Error).message, { cause });
      }
    }
    return this.persist(taking, () => this.store.payloads.upload(this.blobOf(taking), content(), 1));
  }

  private async keep(taking: Taking, copy: Buffer | Upload, fate: StateAfterReading): Promise<TakenFile> {
    const { inbox, intake, place, file } = taking;
    const attach: Buffer[] = [];
    const upload = Buffer.isBuffer(copy)
      ? await this.store.payloads.place(this.blobOf(taking), copy, 1, attach, false)
      : copy;
    const entry: TakenFile = { ...file, sizeBytes: upload.bytes, gone: true, copy: upload.id };
    if (fate === 'spent') entry.staysListed = true;
    await this.persist(taking, () => this.intakes.keepCopy(inbox.from, intake, place, entry, upload, attach));
    await this.note(inbox, 'once');
    return this.putAway(inbox, entry);
  }

  /** Tries for as long as the content is at hand. */
  private async persist<T>({ inbox }: Taking, step: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (error instanceof ReadError || error instanceof StoreAwayError) throw error;
        this.store.problems.report(`source ${inbox.source.name}`, 'taking files', error);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  private async discard({ id }: Upload): Promise<void> {
    const { payloads, routeKeys } = this.store;
    await (payloads.spill?.remove([payloads.spillName(id)]) ?? routeKeys.command('unlink', `payload:${id}`));
  }

  private blobOf({ intake, place }: Taking): string {
    return `${messageId(this.store.route.name, intake, place)}!${randomUUID().slice(0, 8)}`;
  }

  private async readsOf({ source, line }: Inbox): Promise<'once' | 'again' | undefined> {
    const reads = this.reads.get(line) ?? (await this.store.places.readsOf(source));
    if (reads && !this.reads.has(line)) this.reads.set(line, reads);
    return reads;
  }

  private async note({ source, line }: Inbox, reads: 'once' | 'again'): Promise<void> {
    if (['once', reads].includes(this.reads.get(line) ?? '')) return;
    this.reads.set(line, reads);
    await this.store.places.noteReads(source, reads);
  }
}
