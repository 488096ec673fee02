import type { Runtime } from '#runtime';
import { assignNext, type RouteStore } from '#store';

/** Longer waits are left to the pulse, which reports the next deadline on every beat. */
const LONGEST_TIMER_MS = 10_000;
/** For one pass, so that a file of bad items does not flood the log. */
const MAX_CAUSES_LOGGED = 10;

/** Runs a route's passes one after the other: for a job, and when the next open batch is due. */
export class Assigner {
  private running?: Promise<void>;
  private again = false;
  private timer?: NodeJS.Timeout;
  private timerAtMs = Infinity;

  constructor(
    private readonly store: RouteStore,
    private readonly runtime: Runtime,
  ) {
    store.pulse.work({ queue: 'assign', cap: 1, single: true, look: () => this.drain() });
    store.pulse.on('deadline', (waitMs) => this.passAfter(waitMs));
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    await this.running;
  }

  private drain(): Promise<void> {
    this.again = true;
    return (this.running ??= this.passes());
  }

  private async passes(): Promise<void> {
    const { log, stopping } = this.runtime;
    const route = this.store.route.name;
    try {
      while (this.again && !stopping.aborted) {
        this.again = false;
        const { more, waitMs, dead = [] } = await assignNext(this.store);
        this.again ||= more;
        if (waitMs !== undefined && !more) this.passAfter(waitMs);
        const counts = new Map<string, number>();
        for (const { cause } of dead) counts.set(cause, (counts.get(cause) ?? 0) + 1);
        for (const [cause, count] of [...counts].slice(0, MAX_CAUSES_LOGGED)) {
          const { id, details } = dead.find((letter) => letter.cause === cause) as (typeof dead)[number];
          const others = count > 1 ? `, with ${count - 1} more like it` : '';
          log.warn({ route, id, count }, `${id} is a dead letter${others}: ${details.error}`);
        }
      }
      this.store.problems.clear('repository', 'assigning');
    } catch (error) {
      if (!stopping.aborted) this.store.problems.report('repository', 'assigning', error);
    }
    // In the same step as the last look at `again`, so that no call falls between the two.
    this.running = undefined;
  }

  private passAfter(waitMs: number): void {
    const atMs = performance.now() + waitMs;
    if (waitMs > LONGEST_TIMER_MS || atMs >= this.timerAtMs || this.runtime.stopping.aborted) return;
    clearTimeout(this.timer);
    this.timerAtMs = atMs;
    this.timer = setTimeout(
      () => {
        this.timerAtMs = Infinity;
        void this.drain();
      },
      Math.max(0, waitMs),
    );
  }
}
