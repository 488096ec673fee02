import { setMaxListeners } from 'node:events';
import type { Log } from '#core';
import type { RouteStore, Subscription } from '#store';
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

/** A service's work on one route. The methods are called in this order, each at most once. */
export interface RouteWorker {
  /** The store has been reached. */
  start?(): Promise<void> | void;
  /** The route is about to stop. The other services still work on it, for whatever needs them to finish. */
  drain?(): Promise<void>;
  /** `stopping` has aborted, and the jobs in hand have ended. */
  stop?(): Promise<void>;
  /** The process goes on without the route. */
  remove?(): void;
}

interface Running {
  worker: RouteWorker;
  subscription: Subscription;
  stopper: AbortController;
}

/** Starts and stops the routes of one service. */
export class RouteSupervisor {
  private readonly running = new Map<string, Running>();
  private hasStarted = false;

  constructor(
    private readonly open: (context: RouteContext) => RouteWorker | Promise<RouteWorker>,
    private readonly shared: Pick<RouteContext, 'policy' | 'log'>,
  ) {}

  /** The route starts at once if the others have. */
  async add(store: RouteStore): Promise<void> {
    const [subscription, stopper] = [store.heartbeat.subscribe(), new AbortController()];
    setMaxListeners(0, stopper.signal);
    const worker = await this.open({ ...this.shared, store, subscription, stopping: stopper.signal });
    this.running.set(store.route.name, { worker, subscription, stopper });
    if (this.hasStarted) await worker.start?.();
  }

  /** Stops one route, and leaves the others running. */
  async remove(route: string): Promise<void> {
    const running = this.running.get(route);
    if (!running) return;
    this.running.delete(route);
    await running.worker.drain?.();
    await stop(running);
    running.worker.remove?.();
  }

  async start(): Promise<void> {
    this.hasStarted = true;
    await this.onAll(({ worker }) => worker.start?.());
  }

  drain(): Promise<void> {
    return this.onAll(({ worker }) => worker.drain?.());
  }

  stop(): Promise<void> {
    return this.onAll(stop);
  }

  private async onAll(call: (running: Running) => Promise<void> | void): Promise<void> {
    await Promise.all([...this.running.values()].map(async (running) => call(running)));
  }
}

async function stop({ worker, subscription, stopper }: Running): Promise<void> {
  stopper.abort();
  await subscription.close();
  await worker.stop?.();
}
