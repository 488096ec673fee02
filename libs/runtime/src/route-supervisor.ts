import { setMaxListeners } from 'node:events';
import type { Log } from '#core';
import type { QueueName, RouteStore, Subscription } from '#store';
import type { RunPolicy } from './run-policy';

/** What a service is given for its work on one route. */
export interface RouteContext {
  store: RouteStore;
  /** For the route's jobs, and for news of its work. It ends when the route stops. */
  subscription: Subscription;
  /** Aborts when the work in hand is to be finished or handed back. */
  stopping: AbortSignal;
  policy: RunPolicy;
  log: Log;
}

/**
 * A service's work on one route. The methods are called in this order, each at most once. When a reload changes the route,
 * a second worker is opened beside this one, and takes over as a replica would.
 */
export interface RouteWorker {
  /** The store has been reached. */
  start?(): Promise<void> | void;
  /**
   * The route is about to stop. The other services, or the route's next version, still work on it, for whatever needs
   * them to finish. There is no hurry until `shutdown` aborts.
   */
  drain?(shutdown: AbortSignal): Promise<void>;
  /** `stopping` has aborted, and the jobs in hand have ended. */
  stop?(): Promise<void>;
}

/** A worker, with what stops it. */
class Running {
  private drained?: Promise<void>;
  private halted?: Promise<void>;
  private stopped?: Promise<void>;

  constructor(
    readonly worker: RouteWorker,
    readonly subscription: Subscription,
    private readonly stopper: AbortController,
  ) {}

  drain(shutdown: AbortSignal): Promise<void> | undefined {
    return (this.drained ??= this.worker.drain?.(shutdown));
  }

  halt(): Promise<void> {
    this.stopper.abort();
    return (this.halted ??= this.subscription.close());
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.halt().then(() => this.worker.stop?.()));
  }
}

/** Starts and stops the routes of one service. A route for which it has no worker is passed over. */
export class RouteSupervisor {
  private readonly running = new Map<RouteStore, Running>();

  constructor(
    private readonly open: (context: RouteContext) => RouteWorker | Promise<RouteWorker>,
    private readonly shared: Pick<RouteContext, 'policy' | 'log'>,
  ) {}

  /** Opens the route's worker, which takes no jobs before the route's heartbeat has started. */
  async add(store: RouteStore): Promise<void> {
    const [subscription, stopper] = [store.heartbeat.subscribe(), new AbortController()];
    setMaxListeners(0, stopper.signal);
    const worker = await this.open({ ...this.shared, store, subscription, stopping: stopper.signal });
    this.running.set(store, new Running(worker, subscription, stopper));
  }

  async start(store: RouteStore): Promise<void> {
    await this.running.get(store)?.worker.start?.();
  }

  serves(store: RouteStore, queue: QueueName): boolean {
    return this.running.get(store)?.subscription.serves(queue) ?? false;
  }

  /** Takes no more jobs from now on, without waiting for those in hand. */
  halt(store: RouteStore): void {
    void this.running.get(store)?.halt();
  }

  async drain(store: RouteStore, shutdown: AbortSignal): Promise<void> {
    await this.running.get(store)?.drain(shutdown);
  }

  /** Finishes or hands back the route's work in hand. */
  async remove(store: RouteStore): Promise<void> {
    await this.running.get(store)?.stop();
    this.running.delete(store);
  }
}
