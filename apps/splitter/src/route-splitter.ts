import type { RouteRules } from '#batching';
import { FileChangedError } from '#connectors';
import type { Runtime } from '#runtime';
import { claimIntake, FencedError, Mailboxes, type Claim, type RouteStore } from '#store';
import { storedArrivals } from './arrivals';
import { HandBack } from './bulk-writer';
import { IntakeRun } from './intake-run';
import { mailedArrivals } from './mailed';

const RETRY_MS = 2000;
const ONCE_ATTEMPTS = 3;

/** Intakes that may have killed a worker are read one at a time in a process, so that the blame falls on the right one. */
let suspects: Promise<unknown> = Promise.resolve();

/** Runs a route's split jobs. */
export class RouteSplitter {
  private readonly mailboxes: Mailboxes;
  private readonly running = new Set<Promise<void>>();
  /** For `run --once`: failed attempts by intake and position. Reading counts as activity, so it has to end. */
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly store: RouteStore,
    private readonly rules: RouteRules,
    private readonly runtime: Runtime,
  ) {
    this.mailboxes = new Mailboxes(store);
    store.pulse.work({ queue: 'split', cap: store.route.concurrency, look: () => this.look() });
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.running);
    await this.mailboxes.close();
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
      const isMailed = intake.kind === 'files';
      const arrivals = isMailed
        ? mailedArrivals(store, rules, claim.view, (await this.mailboxes.of(claim.view)).mailbox)
        : storedArrivals(claim, store);
      const run = new IntakeRun(claim, arrivals, rules, store, runtime);
      if (claim.isSuspect) await (suspects = suspects.catch(() => undefined).then(() => run.split()));
      else await run.split();
      if (isMailed) store.jobs.announce('chores');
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
}
