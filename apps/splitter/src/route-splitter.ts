import { RouteRules } from '#batching';
import { FileChangedError } from '#connectors';
import { errorText, Mutex, steadyNow } from '#core';
import { createMapper } from '#mapping';
import type { RouteContext, RouteWorker } from '#runtime';
import { claimIntake, FencedError, Mailboxes, type Claim, type JobEnd, type Release, type RouteStore } from '#store';
import { ReleaseIntake } from './bulk-writer';
import { fileMessages } from './file-messages';
import { storedMessages } from './inbound-messages';
import { IntakeRun } from './intake-run';
import { loadTables, refreshTables, watchTables } from './watched-tables';

const RETRY_MS = 2000;
/** A file that changes during every read blocks later ones. It is reported as a problem, and later dead-lettered. */
const CHANGING_SHOWS_MS = 1000;
const CHANGING_ENDS_MS = 60_000;
const CHANGING_KEPT_MS = 3_600_000;

/** Intakes that may have killed a worker are read one at a time in a process, so that the right one is blamed. */
const crashSuspects = new Mutex();

async function retryLater(claim: Claim, cause: string): Promise<JobEnd> {
  const how: Release = { parked: true, delayMs: RETRY_MS };
  return (await claim.release(how)) ? { state: 'behind' } : { state: 'delayed', waitMs: RETRY_MS, cause };
}

/** Runs a route's split jobs. */
export class RouteSplitter implements RouteWorker {
  private readonly mailboxes: Mailboxes;
  private readonly store: RouteStore;
  /** By intake: the file that has changed while it was read, and when that first happened. */
  private readonly changing = new Map<string, { path: string; sinceMs: number }>();
  private endWatches: (() => void)[] = [];

  constructor(
    private readonly rules: RouteRules,
    private readonly context: RouteContext,
  ) {
    const store = (this.store = context.store);
    this.mailboxes = new Mailboxes(store);
    context.subscription.serve({
      queue: 'split',
      concurrency: store.route.concurrency,
      work: ({ id }) => this.work(id),
    });
  }

  static async open(context: RouteContext): Promise<RouteSplitter> {
    const { route, payloads } = context.store;
    await loadTables(route);
    const mapper = await createMapper(route, () => payloads.largestUpload / 2);
    return new RouteSplitter(new RouteRules(route, mapper), context);
  }

  start(): void {
    this.endWatches = watchTables(this.store);
  }

  stop(): Promise<void> {
    for (const end of this.endWatches) end();
    return this.mailboxes.close();
  }

  private changingForMs({ view }: Claim, { path }: FileChangedError): number {
    // Another process may have finished an intake.
    for (const [id, { sinceMs }] of this.changing)
      if (steadyNow() > sinceMs + CHANGING_KEPT_MS) this.changing.delete(id);
    const known = this.changing.get(view.id);
    const sinceMs = known?.path === path ? known.sinceMs : steadyNow();
    this.changing.set(view.id, { path, sinceMs });
    return steadyNow() - sinceMs;
  }

  /** The path of a file that is not waited for any longer. */
  private givenUp({ view }: Claim): string | undefined {
    const known = this.changing.get(view.id);
    return known && steadyNow() > known.sinceMs + CHANGING_ENDS_MS ? known.path : undefined;
  }

  private async work(intake: string): Promise<JobEnd> {
    const claim = await claimIntake(this.store, intake);
    return typeof claim === 'string' ? { state: claim } : this.split(claim);
  }

  private async split(claim: Claim): Promise<JobEnd> {
    const { store, rules, context } = this;
    const { intake } = claim.view;
    const subject = `source ${intake.source}`;
    const place = JSON.stringify([store.route.name, claim.view.id, intake.position.message, intake.position.n]);
    try {
      if (context.policy.hasGivenUpReading(place)) return await retryLater(claim, 'this run has given up on it');
      if (intake.kind === 'retry') await refreshTables(store.route);
      const isOfFiles = intake.kind === 'files';
      const messages = isOfFiles
        ? fileMessages(store, rules, claim.view, (await this.mailboxes.of(claim.view)).mailbox, this.givenUp(claim))
        : storedMessages(claim, store);
      const run = new IntakeRun(claim, messages, rules, context);
      await (claim.isCrashSuspect ? crashSuspects.run(() => run.split()) : run.split());
      this.changing.delete(claim.view.id);
      if (isOfFiles) store.jobs.announce('tasks');
      store.problems.clear(subject, 'reading', intake.released);
      return { state: 'done', result: { bulks: claim.ordinal } };
    } catch (error) {
      if (error instanceof FencedError) return { state: 'waiting' };
      if (error instanceof ReleaseIntake)
        return (await claim.release(error.how)) ? { state: 'behind' } : { state: 'waiting', first: true };
      if (!(error instanceof FileChangedError) || this.changingForMs(claim, error) > CHANGING_SHOWS_MS) {
        store.problems.report(subject, 'reading', error);
        context.policy.noteFailedRead(place);
      }
      return retryLater(claim, errorText(error));
    }
  }
}
