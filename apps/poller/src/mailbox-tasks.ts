import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { mailboxTraits, Marker, type MailFile } from '#connectors';
import { Mutex, sleepUnlessAborted, steadyNow } from '#core';
import type { RouteContext } from '#runtime';
import {
  claimIdOf,
  FileIntakes,
  readIntake,
  watchOf,
  type PolledMailbox,
  type IntakeView,
  type Mailboxes,
  type MailboxTask,
  type RouteStore,
  type TakenFile,
} from '#store';
import { ReadOnceGuard } from './read-once';
import { Screening } from './screening';
import { pauseLeftMs } from './unfinished-files';
import { WatchList } from './watch-list';

const LEAD_AGAIN_MS = 1000;
const RETRY_MS = 1000;
const BUSY_MS = 100;
const STOP_WAIT_MS = 5000;

interface Events {
  room: [];
  /** Files that the store recorded as taken, but that were not claimed in the mailbox. */
  missed: [polled: PolledMailbox, files: MailFile[]];
  /** The missed files whose writers may only have paused. */
  unfinished: [polled: PolledMailbox, files: TakenFile[]];
}

/**
 * Runs the mailbox tasks that the store lists for a route: claims the files of a new intake, and puts away those of a
 * split one. A task stays listed until it is done, so one that fails or is interrupted runs again.
 */
export class MailboxTasks extends EventEmitter<Events> {
  readonly intakes: FileIntakes;
  private readonly store: RouteStore;
  readonly watches: WatchList;
  readonly screening: Screening;
  /** How often `room` has been emitted. */
  freed = 0;
  /** By intake and state, so that an intake's second task need not wait for the end of its first. */
  private readonly running = new Map<string, Promise<boolean>>();
  /** By line. Each claim has to know what the one before it took. */
  private readonly claimMutexes = new Map<string, Mutex>();
  private readonly guard: ReadOnceGuard;
  private leading?: { untilMs: number; leads: Promise<boolean> };

  constructor(
    private readonly mailboxes: Mailboxes,
    private readonly context: RouteContext,
  ) {
    super();
    this.setMaxListeners(0);
    const store = (this.store = context.store);
    this.intakes = new FileIntakes(store);
    this.watches = new WatchList(store, mailboxes);
    this.guard = new ReadOnceGuard(store, this.intakes, context.stopping);
    this.screening = new Screening(store, this.watches, this.guard);
    context.subscription.on('tasks', () => void this.lead());
  }

  /** Whether this process is the one that serves the route's mailboxes at present. */
  leads(): Promise<boolean> {
    return this.leading && steadyNow() < this.leading.untilMs ? this.leading.leads : this.lead();
  }

  /** Waits until the claim succeeds: files taken after these could not proceed, and would only use up the ceiling. */
  async claim(polled: PolledMailbox, intake: string, files: TakenFile[]): Promise<void> {
    const { stopping } = this.context;
    const work = () => this.attempt(polled.source.name, 'taking files', () => this.claimFiles(polled, intake, files));
    if (await this.run({ id: intake, state: 'claiming' }, work)) return;
    while (!stopping.aborted && (await readIntake(this.store.routeKeys, intake))?.intake.state === 'claiming') {
      await sleepUnlessAborted(RETRY_MS, stopping);
    }
  }

  /** Puts back files that were claimed for an intake which the store has lost, or has finished without them. */
  async restoreOrphans({ source, mailbox }: PolledMailbox): Promise<void> {
    if (source.after === 'keep') return;
    const prefix = claimIdOf(this.store.route.name, '');
    for (const claimId of await mailbox.claims()) {
      const intake = claimId.slice(prefix.length);
      if (!claimId.startsWith(prefix) || !/^[0-9a-z]{10}$/.test(intake)) continue;
      if (!(await this.intakes.confirmed(intake))?.intake.chore) await mailbox.restore(claimId);
    }
  }

  /** The markers that a former `marker` setting has left beside claimed objects. They are no messages. */
  async formerMarkers({ line, source }: PolledMailbox): Promise<Set<string>> {
    const paths = new Set<string>();
    for (const view of mailboxTraits(source).appearsWhole ? await this.intakes.inFlight(line) : []) {
      const marker = Marker.from((await this.mailboxes.of(view)).source);
      if (marker && marker.template !== Marker.from(source)?.template)
        for (const { path } of view.entries as TakenFile[]) paths.add(marker.of(path));
    }
    return paths;
  }

  async stop(): Promise<void> {
    // A file that its server removed on reading must reach the store. Keep leading, so no poller reports it lost.
    while (this.guard.isBusy) await Promise.all([this.intakes.lead().catch(() => undefined), sleep(BUSY_MS)]);
    const deadline = AbortSignal.timeout(STOP_WAIT_MS);
    await Promise.race([Promise.all(this.running.values()), sleep(STOP_WAIT_MS, undefined, { ref: false })]);
    if (this.leading) await this.intakes.resign(deadline).catch(() => undefined);
    await this.mailboxes.close();
  }

  private lead(): Promise<boolean> {
    if (this.context.stopping.aborted) return Promise.resolve(false);
    const leads = this.intakes.lead().then(
      (tasks) => {
        for (const task of tasks ?? []) this.startTask(task);
        return tasks !== undefined;
      },
      () => false,
    );
    this.leading = { untilMs: steadyNow() + LEAD_AGAIN_MS, leads };
    return leads;
  }

  private startTask({ id, state }: MailboxTask): void {
    void this.run({ id, state }, async () => {
      const view = await this.intakes.confirmed(id);
      if (!view?.intake.chore || view.intake.state !== state) return true;
      const { source, copies = {} } = view.intake;
      if (state === 'split') return this.attempt(source, 'archiving', () => this.putAway(view));
      if (state !== 'claiming') return true;
      return this.attempt(source, 'taking files', async () =>
        this.claimFiles(await this.mailboxes.of(view), id, view.entries as TakenFile[], copies),
      );
    });
  }

  /** Starts the work, unless it is already running. */
  private run({ id, state }: MailboxTask, work: () => Promise<boolean>): Promise<boolean> {
    const key = `${id} ${state}`;
    const existing = this.running.get(key);
    if (existing) return existing;
    const done = work().catch(() => false);
    const over = done.then(async (worked) => {
      if (!worked) await sleepUnlessAborted(RETRY_MS, this.context.stopping);
      this.running.delete(key);
      return worked;
    });
    this.running.set(key, over);
    return done;
  }

  /** `copies` is set when this may be a retry. */
  private claimFiles(
    polled: PolledMailbox,
    intake: string,
    files: TakenFile[],
    copies?: Record<string, string>,
  ): Promise<void> {
    const mutex = this.claimMutexes.get(polled.line) ?? new Mutex();
    this.claimMutexes.set(polled.line, mutex);
    return mutex.run(async () => {
      const screened = await this.screening.screen(polled, intake, files, copies);
      const passed = screened.filter((outcome) => typeof outcome === 'object');
      const present = passed.filter(({ gone }) => !gone);
      const claimId = claimIdOf(this.store.route.name, intake);
      const claimed = present.length > 0 ? await polled.mailbox.claim(claimId, present) : [];
      const refused = new Set<unknown>(present.filter((_, at) => !claimed[at]));
      const held = passed.filter((file) => !refused.has(file));
      const missed = files.filter((_, at) => typeof screened[at] === 'string' || refused.has(screened[at]));
      const copied = held.filter(({ copy }) => copy).length;
      await this.intakes.offer(intake, held, missed, copied, watchOf(polled, intake, held));
      // A file that is gone is not kept either, so another may come under its name.
      const absent = [...missed, ...held.filter(({ gone }) => gone)];
      if (absent.length > 0) this.emit('missed', polled, absent);
      const unfinished = files.filter((_, at) => screened[at] === 'unfinished');
      if (unfinished.length > 0) this.emit('unfinished', polled, unfinished);
    });
  }

  private async putAway(view: IntakeView): Promise<void> {
    const { id, intake } = view;
    const files = view.entries as TakenFile[];
    const results = files.flatMap((file, place) =>
      file.gone ? [] : { file, readable: !intake.unreadable?.includes(place) },
    );
    const polled = await this.mailboxes.of(view);
    await this.outwaitWriters(polled, files);
    const copies = new Map<number, string>();
    const onCopy = (file: MailFile, version: string) => copies.set(files.indexOf(file), version);
    const claimId = claimIdOf(this.store.route.name, id);
    const places = results.length > 0 ? await polled.mailbox.finish(claimId, results, onCopy) : [];
    const staying = new Set(results.flatMap(({ file }, at) => (file.inPlace && places[at] ? file : [])));
    const gone = files.filter((file) => (polled.source.after === 'keep' ? file.gone : !staying.has(file)));
    const outcomes = results.map(({ readable }, at) => ({ readable, at: places[at] }));
    const present = results.map(({ file }) => file);
    const watch = watchOf(polled, id, present, outcomes);
    await this.intakes.finish(id, gone, watch, copies);
    if (watch) this.watches.refreshSoon();
    this.freed++;
    this.emit('room');
  }

  /** A file that is removed from its place cannot be watched, so what its writer added later would be lost. */
  private async outwaitWriters({ source, mailbox }: PolledMailbox, files: TakenFile[]): Promise<void> {
    const inPlace = files.filter((file) => file.inPlace);
    const waitMs = pauseLeftMs(source, inPlace, mailbox.files?.clockAheadMs ?? 0);
    if (waitMs === 0) return;
    await sleepUnlessAborted(waitMs, this.context.stopping);
    this.context.stopping.throwIfAborted();
  }

  private async attempt(source: string, step: string, work: () => Promise<void>): Promise<boolean> {
    const { problems } = this.store;
    try {
      await this.context.policy.during(work());
      problems.clear(`source ${source}`, step);
      return true;
    } catch (error) {
      if (!this.context.stopping.aborted) problems.report(`source ${source}`, step, error);
      return false;
    }
  }
}
