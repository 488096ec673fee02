import type { RouteRules } from '#batching';
import { FileChangedError, locationOf, openMailbox, type Mailbox } from '#connectors';
import type { Runtime } from '#runtime';
import { claimIntake, FencedError, lineOf, type Claim, type RouteStore } from '#store';
import { arrivalsOf } from './arrivals';
import { HandBack } from './bulk-writer';
import { IntakeRun } from './intake-run';

const RETRY_MS = 2000;
const ONCE_ATTEMPTS = 3;

/** Intakes that may have killed a worker are read one at a time in a process, so that the blame falls on the right one. */
let suspects: Promise<unknown> = Promise.resolve();

/** Runs a route's split jobs. */
export class RouteSplitter {
  private readonly mailboxes = new Map<string, Promise<Mailbox>>();
  private readonly running = new Set<Promise<void>>();
  /** For `run --once`: failed attempts by intake and position. Reading counts as activity, so it has to end. */
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly store: RouteStore,
    private readonly rules: RouteRules,
    private readonly runtime: Runtime,
  ) {
    store.pulse.work({ queue: 'split', cap: store.route.concurrency, look: () => this.look() });
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.running);
    await Promise.all([...this.mailboxes.values()].map(async (mailbox) => (await mailbox).close()));
  }

  private async look(): Promise<void> {
    const job = claimIntake(this.store, this.runtime.stopping).then((claim) => claim && this.split(claim));
    this.running.add(job);
    await job.finally(() => this.running.delete(job));
  }

  private async split(claim: Claim): Promise<void> {
    const { store, rules, runtime } = this;
    const { intake } = claim.view;
    const subject = `source ${intake.source}`;
    const place = JSON.stringify([claim.view.id, intake.position.message, intake.position.n]);
    const failures = this.failures.get(place) ?? 0;
    try {
      if (failures >= ONCE_ATTEMPTS) return await claim.release({ parked: true, delayMs: RETRY_MS });
      const mailbox = intake.kind === 'files' ? await this.mailbox(intake.line) : undefined;
      const run = new IntakeRun(claim, arrivalsOf(claim, store, mailbox), rules, store, runtime);
      if (claim.isSuspect) await (suspects = suspects.catch(() => undefined).then(() => run.split()));
      else await run.split();
      if (mailbox) store.jobs.announce('chores');
      store.problems.clear(subject, 'reading', intake.released);
    } catch (error) {
      if (error instanceof FencedError) return;
      if (error instanceof HandBack) return await claim.release(error.how);
      if (!(error instanceof FileChangedError)) {
        store.problems.report(subject, 'reading', error);
        if (runtime.once) this.failures.set(place, failures + 1);
      }
      await claim.release({ parked: true, delayMs: RETRY_MS });
    } finally {
      claim.end();
    }
  }

  private mailbox(line: string): Promise<Mailbox> {
    let mailbox = this.mailboxes.get(line);
    if (mailbox) return mailbox;
    const sources = this.store.route.from.filter((source) => source.kind !== 'http');
    const source = sources.find((candidate) => lineOf(locationOf(candidate)) === line);
    if (!source)
      throw new Error('files were taken from a mailbox that the route no longer has; they wait until it is back');
    this.mailboxes.set(line, (mailbox = openMailbox(source)));
    return mailbox;
  }
}
