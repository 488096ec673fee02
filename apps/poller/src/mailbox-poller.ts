import { mailboxTraits, type MailFile } from '#connectors';
import { MiB, sleepUnlessAborted, steadyNow, type Mutex } from '#core';
import type { MailboxPolicy, RouteContext } from '#runtime';
import { HandOver, keyOf, type PolledMailbox, type RouteStore, type Taken } from '#store';
import type { MailboxTasks } from './mailbox-tasks';
import { NotedFiles } from './noted-files';
import { Settling } from './settling';
import { SharedMarkers } from './shared-markers';
import { UnfinishedFiles } from './unfinished-files';

/** A job takes no more files once it has this much, so that large files are split side by side. */
const JOB_BYTES = 8 * MiB;
const ASK_AGAIN_MS = 100;
const FOLLOW_MS = 1000;
const CLEAN_UP_EVERY_MS = 60_000;

/** Up to a tenth less than `everyMs`, so that idle mailboxes are polled at the same instants and the process wakes less often. */
function idlePauseMs(everyMs: number): number {
  return Math.ceil(everyMs - (performance.now() % (everyMs / 10)));
}

/** Lists one mailbox, and takes its settled files. It waits for other mailboxes only when it calls the store. */
export class MailboxPoller {
  private readonly store: RouteStore;
  private readonly polling: MailboxPolicy;
  private readonly settling: Settling;
  private readonly unfinished: UnfinishedFiles;
  private readonly spent?: NotedFiles;
  private readonly sharedMarkers?: SharedMarkers;
  private readonly subject: string;
  private readonly handOver: HandOver;
  private cleanUpAtMs = 0;
  /** The last pass went to its end, and found nothing to do or to wait for. */
  private foundNothing = false;
  /** 0 until the mailbox is first seen to stay empty. */
  private restsFromMs = 0;
  private parked = 0;
  private freedWhenAsked = 0;
  private reportedParked?: number;
  private formerMarkers?: Set<string>;

  constructor(
    private readonly polled: PolledMailbox,
    private readonly tasks: MailboxTasks,
    private readonly mutex: Mutex,
    private readonly context: RouteContext,
  ) {
    const store = (this.store = context.store);
    this.polling = context.policy.mailbox(store.route.name, polled.source);
    this.settling = new Settling(polled.source.marker ? 0 : polled.source.settle);
    this.unfinished = new UnfinishedFiles(polled.source);
    if (mailboxTraits(polled.source).mayBeReadOnce) this.spent = new NotedFiles(store, polled, 'spent');
    this.sharedMarkers = SharedMarkers.of(store, polled);
    this.handOver = new HandOver(store, polled);
    this.subject = `source ${polled.source.name}`;
    tasks.screening.prepare(polled);
    tasks.on('missed', (from, files) => from === polled && this.settling.taken(files, false));
    tasks.on('unfinished', (from, files) => from === polled && this.holdBack(files));
  }

  async poll(): Promise<void> {
    const { stopping, policy } = this.context;
    const { every } = this.polled.source;
    while (!stopping.aborted) {
      try {
        const waitMs = this.isAtRest() ? undefined : await this.pass();
        if (!this.polling.goesOn(waitMs !== undefined)) break;
        const cooldownMs = Math.max(waitMs ?? idlePauseMs(every), this.settling.cooldownMs(performance.now()));
        await policy.during(sleepUnlessAborted(Math.min(cooldownMs, every), stopping));
      } catch (error) {
        if (stopping.aborted) break;
        this.store.problems.report(this.subject, 'listing', error);
        const retryMs = this.polling.retryMs(error);
        if (retryMs === undefined) break;
        await sleepUnlessAborted(retryMs, stopping);
      }
    }
    this.polling.end(this.polled.mailbox.obstacle());
  }

  /** Whether a pass would find nothing again. That keeps a thousand idle mailboxes cheap. */
  private isAtRest(): boolean {
    const { polled } = this;
    const nowMs = steadyNow();
    if (!this.foundNothing || this.polling.isThorough || nowMs >= this.cleanUpAtMs) return false;
    if (polled.mailbox.isStillEmpty?.())
      return nowMs >= (this.restsFromMs ||= nowMs) && this.tasks.watches.hasNothingFor(polled);
    // Another poller may have taken a file, whose watch this one has yet to hear of.
    if (this.restsFromMs > 0) this.restsFromMs = nowMs + CLEAN_UP_EVERY_MS;
    return false;
  }

  private holdBack(files: MailFile[]): void {
    this.unfinished.holdBack(files);
    const [route, file] = [this.store.route.name, files[0]?.path];
    const which = files.length > 1 ? `${file} and ${files.length - 1} more` : file;
    this.context.log[this.polling.isThorough ? 'info' : 'debug'](
      { route, subject: this.subject, file },
      `${this.subject}: waiting up to half a minute for more of ${which}, whose end does not show that it is whole`,
    );
  }

  /** Lists the mailbox once and takes what is ready. Returns how soon to poll again, if there is a reason to. */
  async pass(): Promise<number | undefined> {
    const { policy } = this.context;
    const { mailbox, line } = this.polled;
    this.foundNothing = false;
    if (!(await this.handOver.isComplete())) return ASK_AGAIN_MS;
    if (steadyNow() >= this.cleanUpAtMs) await this.cleanUp();
    if (this.formerMarkers?.size !== 0) this.formerMarkers = await this.tasks.formerMarkers(this.polled);
    const { formerMarkers } = this;
    const startMs = performance.now();
    // A replaced route takes only what is added to the files that it has taken.
    const { replacedBy } = this.store.route;
    let files = replacedBy ? [] : await policy.during(this.sharedMarkers?.list() ?? mailbox.list(this.settling.isKept));
    this.store.problems.clear(this.subject, 'listing');
    const obstacle = mailbox.obstacle();
    if (obstacle) this.store.problems.report(this.subject, 'taking a file', obstacle);
    else this.store.problems.clear(this.subject, 'taking a file');
    const endMs = performance.now();
    if (this.spent && !replacedBy) files = await policy.during(this.spent.leaveOut(files));
    const grown = await policy.during(this.tasks.watches.grownIn(this.polled, this.polling.isThorough));
    if (formerMarkers.size > 0) files = files.filter(({ path }) => !formerMarkers.has(path));
    if (grown.length > 0) files = grown.concat(files);
    files = this.polling.select(files, keyOf);
    const { settled, waiting, nextMs, forgotten } = this.settling.observe(files, startMs, endMs);
    const { due, waitMs } = this.unfinished.sort(settled, files, mailbox.files?.clockAheadMs ?? 0);
    if (forgotten.length > 0) await this.tasks.intakes.forget(line, forgotten);
    await this.noteParked(waiting + (mailbox.unmarked ?? 0));
    if (await this.takeAll(due)) return 0;
    const soonestMs = Math.min(waitMs, (nextMs ?? Infinity) - performance.now());
    this.foundNothing = files.length === 0 && formerMarkers.size === 0 && !obstacle;
    return soonestMs === Infinity ? undefined : Math.ceil(soonestMs) + 1;
  }

  /** Reports how many files wait in the mailbox, for the route's status. Only the leader does, and only on a change. */
  private async noteParked(files: number): Promise<void> {
    this.parked = files;
    if (files === this.reportedParked || !(await this.tasks.leads())) return;
    this.reportedParked = files;
    this.tasks.intakes.noteParked(this.polled.source.name, files).catch(() => (this.reportedParked = undefined));
  }

  private async cleanUp(): Promise<void> {
    const { problems } = this.store;
    this.cleanUpAtMs = steadyNow() + CLEAN_UP_EVERY_MS;
    try {
      await this.tasks.restoreOrphans(this.polled);
      await this.tasks.watches.removeUnwatched(this.polled);
    } catch {
      // The listing that follows reports a mailbox that cannot be reached.
      return;
    }
    const pruned = this.polled.mailbox.prune().then(
      () => problems.clear(this.subject, 'pruning the archive'),
      (error: unknown) => problems.report(this.subject, 'pruning the archive', error),
    );
    if (this.polling.isThorough) await pruned;
  }

  /** Takes a whole listing, so that a large mailbox is not relisted for each job. True if the listing is now stale. */
  private async takeAll(files: MailFile[]): Promise<boolean> {
    const { tasks, polled, context } = this;
    let tookAny = false;
    for (let first = 0; first < files.length && !context.stopping.aborted;) {
      const offered = this.nextJob(files, first);
      const taken = await this.mutex.run(() => this.take(offered));
      if (!taken) {
        this.reportedParked = undefined;
        // `run --once` polls again, since the leading poller may empty the mailbox and never give up the lead.
        do await sleepUnlessAborted(FOLLOW_MS, context.stopping);
        while (!this.polling.isThorough && !context.stopping.aborted && !(await tasks.leads()));
        return true;
      }
      const passed = offered.slice(0, taken.passed);
      const unparked = this.settling.noteTakeResult(passed, taken.files);
      this.settling.taken(passed, polled.source.after === 'keep');
      first += taken.passed;
      tookAny ||= taken.intake !== undefined;
      if (taken.intake) await tasks.claim(polled, taken.intake, taken.files);
      await this.noteParked(this.parked - unparked);
      if (taken.passed === 0) await this.room(FOLLOW_MS);
      else if (taken.limit === 'ceiling') await this.room(ASK_AGAIN_MS);
    }
    return tookAny;
  }

  private nextJob(files: MailFile[], first: number): MailFile[] {
    const last = Math.min(files.length, first + this.store.route.perJob);
    let end = first + 1;
    let bytes = (files[first] as MailFile).sizeBytes;
    while (end < last && (bytes += (files[end] as MailFile).sizeBytes) <= JOB_BYTES) end++;
    return files.slice(first, end);
  }

  /** Waits, holding the route's mutex, while a route-wide limit is reached. Undefined if another poller leads. */
  private async take(files: MailFile[]): Promise<Taken | undefined> {
    const { tasks, polled, context } = this;
    while (!context.stopping.aborted && (await tasks.leads())) {
      this.freedWhenAsked = tasks.freed;
      const taken = await tasks.intakes.take(polled.from, files);
      if (taken.passed > 0 || taken.limit === 'share') return taken;
      if (taken.limit === 'rate') context.policy.noteProgress();
      await this.room(Math.min(taken.waitMs ?? ASK_AGAIN_MS, FOLLOW_MS));
    }
    return undefined;
  }

  /** Waits up to `waitMs` for room under the ceiling, unless some was freed since the store was last asked. */
  private async room(waitMs: number): Promise<void> {
    if (this.tasks.freed !== this.freedWhenAsked) return;
    const freed = new AbortController();
    const wake = () => freed.abort();
    this.tasks.once('room', wake);
    await sleepUnlessAborted(waitMs, freed.signal);
    this.tasks.off('room', wake);
  }
}
