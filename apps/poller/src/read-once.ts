import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { mailboxTraits, type MailboxFiles, type OpenedFile } from '#connectors';
import { errorCode, errorText, formatSize, messageId, MiB, StoreAwayError, whole } from '#core';
import {
  claimIdOf,
  readIntake,
  type FileIntakes,
  type PolledMailbox,
  type RouteStore,
  type TakenFile,
  type Upload,
} from '#store';
import { NotedFiles } from './noted-files';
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
interface FileToClaim {
  polled: PolledMailbox;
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
 * Some SFTP servers remove a file when it is opened or read, and some refuse to open it again. The first read may then
 * be the only one, so its content is copied to the store, and the splitter reads that copy.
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

  /** The guard is skipped only for OpenSSH, and only after a file there has survived being read. */
  async isNeeded(polled: PolledMailbox): Promise<boolean> {
    if (!mailboxTraits(polled.source).mayBeReadOnce) return false;
    return (await this.readsOf(polled)) !== 'again' || !(await polled.mailbox.files?.isOrdinary());
  }

  /** Returns the result of `evaluate` if the file stays on the server, and otherwise its entry with the copy. */
  async inspect(
    candidate: FileToClaim,
    evaluate: (opened: OpenedFile) => Promise<ScreeningResult>,
  ): Promise<ScreeningResult> {
    const { polled, inspector, file, isRepeat } = candidate;
    const reads = await this.readsOf(polled);
    const mayBeRemoved = reads === 'once' || (!reads && !(await inspector.isOrdinary()));
    if (mayBeRemoved) {
      if (await new NotedFiles(this.store, polled, 'spent').has(file)) return 'later';
      const found = await inspector.find(file);
      if (!found && isRepeat) return { ...file, gone: true, fault: LOST };
      if (found?.version !== file.version || !(await this.hasRoomFor(candidate))) return 'later';
    }
    this.stopping.throwIfAborted();
    this.open++;
    try {
      return await this.read(candidate, mayBeRemoved, evaluate);
    } finally {
      this.open--;
    }
  }

  /** What is left to do for a file whose copy is kept. It may be repeated. */
  async putAway(polled: PolledMailbox, entry: TakenFile): Promise<TakenFile> {
    if (entry.staysListed) await new NotedFiles(this.store, polled, 'spent').add([entry]);
    await polled.mailbox.files?.removeMarker(entry);
    return entry;
  }

  private async read(
    candidate: FileToClaim,
    mayBeRemoved: boolean,
    evaluate: (opened: OpenedFile) => Promise<ScreeningResult>,
  ): Promise<ScreeningResult> {
    const { polled, file } = candidate;
    const seen = await this.openFirst(candidate, async (opened) => {
      const isGone = await this.isGone(candidate).catch((error: unknown) => {
        // It is copied in any case, and looked for again afterwards.
        if (!mayBeRemoved) throw error;
      });
      if (isGone) this.noteGone(candidate).catch(() => undefined);
      if (!isGone && !mayBeRemoved) return { outcome: await evaluate(opened) };
      const copy = await this.copy(candidate, opened);
      // From here on, an error must not lose the copy.
      return { copy, outcome: isGone ? undefined : await evaluate(opened).catch((): ScreeningResult => 'later') };
    });
    if (!seen || seen === 'later') return seen ?? file;
    const { copy, outcome } = seen;
    if (copy) {
      const stateAfter = outcome ? await this.withRetries(candidate, () => this.stateAfterReading(candidate)) : 'gone';
      const isOnlyCopy =
        stateAfter !== 'stays' && !(await this.withRetries(candidate, () => this.wasTakenOver(candidate)));
      if (isOnlyCopy) return this.keep(candidate, copy, stateAfter);
    }
    if (copy && !Buffer.isBuffer(copy)) await this.discard(copy);
    await this.note(polled, 'again');
    return outcome ?? file;
  }

  /** A file that the server fails to open at a second attempt too must not hold up the others. */
  private async openFirst<T>(
    { inspector, file, isRepeat }: FileToClaim,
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

  /** Checks now and after a delay. The first check cannot wait, since only this process has the copy so far. */
  private async stateAfterReading(candidate: FileToClaim): Promise<StateAfterReading> {
    const stateAfter = await this.reopen(candidate);
    if (stateAfter !== 'stays') return stateAfter;
    await sleep(REMOVAL_MS);
    return this.reopen(candidate);
  }

  private async reopen(candidate: FileToClaim): Promise<StateAfterReading> {
    if (await this.isGone(candidate)) return 'gone';
    const claimId = claimIdOf(this.store.route.name, candidate.intake);
    const opens = await candidate.inspector
      .inspect(candidate.file, claimId, () => Promise.resolve(true))
      .catch((error: unknown) => {
        if (!isBareFailure(error) && errorCode(error) !== 'ENOTSUP') throw error;
      });
    if (await this.isGone(candidate)) return 'gone';
    return opens ? 'stays' : 'spent';
  }

  /** Another poller may have claimed it meanwhile. */
  private async isGone({ inspector, file, intake }: FileToClaim): Promise<boolean> {
    if (await inspector.find(file)) return false;
    return !(await inspector.findClaimed(file, claimIdOf(this.store.route.name, intake)));
  }

  /** A poller that has stalled finds its file gone too, if another has taken over and put it away. */
  private async wasTakenOver({ polled, intake }: FileToClaim): Promise<boolean> {
    if ((await readIntake(this.store.routeKeys, intake))?.intake.state === 'claiming') return false;
    return (await this.store.places.readsOf(polled.source)) === 'again';
  }

  private async noteGone(candidate: FileToClaim): Promise<void> {
    if (!(await this.wasTakenOver(candidate))) await this.note(candidate.polled, 'once');
  }

  /** Every size and memory check has to happen before the file is opened. */
  private async hasRoomFor(candidate: FileToClaim): Promise<boolean> {
    const { payloads } = this.store;
    const { inspector, file } = candidate;
    const limits = this.store.limits();
    if (payloads.spill && file.sizeBytes > HELD_BYTES) {
      await this.discard(await payloads.upload(this.blobOf(candidate), [Buffer.alloc(1)], 1));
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

  private async copy(candidate: FileToClaim, opened: OpenedFile): Promise<Buffer | Upload> {
    if (candidate.file.sizeBytes <= HELD_BYTES) return whole(opened.readToEnd());
    async function* content() {
      try {
        yield* opened.readToEnd();
      } catch (cause) {
        throw new ReadError((cause as Error).message, { cause });
      }
    }
    return this.withRetries(candidate, () => this.store.payloads.upload(this.blobOf(candidate), content(), 1));
  }

  private async keep(candidate: FileToClaim, copy: Buffer | Upload, stateAfter: StateAfterReading): Promise<TakenFile> {
    const { polled, intake, place, file } = candidate;
    const attach: Buffer[] = [];
    const upload = Buffer.isBuffer(copy)
      ? await this.store.payloads.place(this.blobOf(candidate), copy, 1, attach, false)
      : copy;
    const entry: TakenFile = { ...file, sizeBytes: upload.bytes, gone: true, copy: upload.id };
    if (stateAfter === 'spent') entry.staysListed = true;
    await this.withRetries(candidate, () => this.intakes.keepCopy(polled.from, intake, place, entry, upload, attach));
    await this.note(polled, 'once');
    return this.putAway(polled, entry);
  }

  /** Retries the step, unless reading the file has failed or the store is given up as unreachable. */
  private async withRetries<T>({ polled }: FileToClaim, step: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (error instanceof ReadError || error instanceof StoreAwayError) throw error;
        this.store.problems.report(`source ${polled.source.name}`, 'taking files', error);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  private async discard({ id }: Upload): Promise<void> {
    const { payloads, routeKeys } = this.store;
    await (payloads.spill?.remove([payloads.spillName(id)]) ?? routeKeys.command('unlink', `payload:${id}`));
  }

  private blobOf({ intake, place }: FileToClaim): string {
    return `${messageId(this.store.route.name, intake, place)}!${randomUUID().slice(0, 8)}`;
  }

  private async readsOf({ source, line }: PolledMailbox): Promise<'once' | 'again' | undefined> {
    const reads = this.reads.get(line) ?? (await this.store.places.readsOf(source));
    if (reads && !this.reads.has(line)) this.reads.set(line, reads);
    return reads;
  }

  private async note({ source, line }: PolledMailbox, reads: 'once' | 'again'): Promise<void> {
    if (['once', reads].includes(this.reads.get(line) ?? '')) return;
    this.reads.set(line, reads);
    await this.store.places.noteReads(source, reads);
  }
}
