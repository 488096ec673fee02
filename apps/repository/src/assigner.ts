import type { DeadLetter } from '#batching';
import { errorText, sleepUnlessAborted } from '#core';
import type { RouteContext } from '#runtime';
import { assignNext, type JobEnd, type Pass, type RouteStore } from '#store';

/** Longer waits are left to the heartbeat, which reports the next deadline on every beat. */
const LONGEST_TIMER_MS = 10_000;
const RETRY_MS = 1000;
/** For one pass, so that a file of bad items does not flood the log. */
const MAX_CAUSES_LOGGED = 10;
const MAX_BATCHES_NAMED = 10;

/** Runs a route's passes one after the other: for a bulk's job, and when the next open batch is due. */
export class Assigner {
  private readonly store: RouteStore;
  private latest: Promise<unknown> = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private timerAtMs = Infinity;

  constructor(private readonly context: RouteContext) {
    this.store = context.store;
    context.subscription.serve({ queue: 'assign', concurrency: 1, work: ({ id }) => this.assign(id) });
    context.subscription.on('deadline', (waitMs) => this.passAfter(waitMs));
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    await this.latest;
    await this.store.jobs.settled();
  }

  private async assign(job: string): Promise<JobEnd> {
    const { stopping } = this.context;
    try {
      while (!stopping.aborted) {
        const { bulk, batches = [], waitMs = 0 } = await this.pass(job);
        if (bulk === 'behind') return { state: 'behind' };
        if (bulk === 'assigned') return { state: 'done', result: { batches: batches.slice(0, MAX_BATCHES_NAMED) } };
        if (bulk === 'blocked') await sleepUnlessAborted(waitMs, stopping);
      }
      return { state: 'waiting', first: true };
    } catch (error) {
      return { state: 'delayed', waitMs: RETRY_MS, cause: errorText(error) };
    }
  }

  private pass(job?: string): Promise<Pass> {
    const { store, context } = this;
    const pass = this.latest.then(() => assignNext(store, { job }));
    this.latest = pass.then(
      ({ more, waitMs, dead = [] }) => {
        if (more || waitMs !== undefined) this.passAfter(more ? 0 : (waitMs as number));
        this.logDeadLetters(dead);
        store.problems.clear('repository', 'assigning');
      },
      (error: unknown) => context.stopping.aborted || store.problems.report('repository', 'assigning', error),
    );
    return pass;
  }

  private logDeadLetters(dead: DeadLetter[]): void {
    const counts = new Map<string, number>();
    for (const { cause } of dead) counts.set(cause, (counts.get(cause) ?? 0) + 1);
    for (const [cause, count] of [...counts].slice(0, MAX_CAUSES_LOGGED)) {
      const { id, details } = dead.find((letter) => letter.cause === cause) as DeadLetter;
      const others = count > 1 ? `, with ${count - 1} more like it` : '';
      this.context.log.warn(
        { route: this.store.route.name, id, count },
        `${id} is a dead letter${others}: ${details.error}`,
      );
    }
  }

  private passAfter(waitMs: number): void {
    const atMs = performance.now() + Math.max(0, waitMs);
    if (waitMs > LONGEST_TIMER_MS || atMs >= this.timerAtMs || this.context.stopping.aborted) return;
    clearTimeout(this.timer);
    this.timerAtMs = atMs;
    this.timer = setTimeout(
      () => {
        this.timerAtMs = Infinity;
        this.pass().catch(() => undefined);
      },
      Math.max(0, waitMs),
    );
  }
}
