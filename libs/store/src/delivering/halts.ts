import type { Destination } from '#config';
import { deliveryQueue } from '../jobs/queues';
import { callRoom } from '../jobs/scripts';
import { paceOf } from '../payloads/limits';
import type { RouteStore } from '../route-store';

const ASK_EVERY_MS = 100;

/** Tells a destination's workers of a pause, Retry-After or outage between calls. They share one query to the store. */
export class HaltCheck {
  private halted = false;
  private nextAskMs = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
  ) {}

  /** Gives the latest answer at once, and asks again if that is old. */
  readonly isHalted = (): boolean => {
    if (performance.now() >= this.nextAskMs) void this.ask();
    return this.halted;
  };

  private async ask(): Promise<void> {
    const { store, destination } = this;
    const askedMs = performance.now();
    this.nextAskMs = Infinity;
    this.halted = await Promise.all([
      store.jobs.queue(deliveryQueue(destination.name)).isPaused(),
      store.routeKeys.run(callRoom, { paces: [paceOf(destination)] }),
    ]).then(
      ([isPaused, { room }]) => isPaused || Object.values(room).some((calls) => calls <= 0),
      () => true,
    );
    this.nextAskMs = askedMs + ASK_EVERY_MS;
  }
}
