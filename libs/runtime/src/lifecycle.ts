import { withReplaced, type Route } from '#config';
import { pauseIfDue, type Log } from '#core';
import { deliveryQueue, type RouteStore, type Store } from '#store';
import { lastReplies, removedReplyDestination } from './last-replies';
import { RouteSupervisor, type RouteContext, type RouteWorker } from './route-supervisor';
import type { RunPolicy } from './run-policy';

/** Starts and stops the services of a process together, and swaps their routes. */
export class Lifecycle {
  private readonly supervisors: RouteSupervisor[] = [];
  /** Routes that are no longer served, and still finish their work in hand. */
  private readonly retiring = new Set<RouteStore>();
  private readonly shutdown = new AbortController();
  private phase: 'starting' | 'working' | 'closing' = 'starting';

  constructor(
    private readonly store: Store,
    private readonly policy: RunPolicy,
    private readonly log: Log,
  ) {}

  get closing(): boolean {
    return this.phase === 'closing';
  }

  get starting(): boolean {
    return this.phase === 'starting';
  }

  get ready(): boolean {
    return this.phase === 'working' && this.store.connection.ready;
  }

  /** Makes a service's supervisor, with a worker for each route of this process. */
  async supervise(open: (context: RouteContext) => RouteWorker | Promise<RouteWorker>): Promise<RouteSupervisor> {
    const supervisor = new RouteSupervisor(open, { policy: this.policy, log: this.log });
    this.supervisors.push(supervisor);
    for (const route of this.store.routes) await supervisor.add(route);
    return supervisor;
  }

  /** Call it once the store has been reached. */
  async start(): Promise<void> {
    await this.store.start();
    await this.onAll(this.store.routes, (supervisor, store) => supervisor.start(store));
    if (!this.closing) this.phase = 'working';
  }

  /**
   * Serves `routes` from now on. One that is the same object as before is not touched. Nothing changes unless all the others
   * can be opened; `onSwitch` is called in the moment in which it does. What they replace finishes in the background.
   */
  async change(routes: Route[], configured: Route[], onSwitch: () => void): Promise<void> {
    const { store } = this;
    const opened = await this.open(withReplaced(routes.filter((route) => store.route(route.name)?.route !== route)));
    const next = new Map(opened.map((one) => [one.route.name, one]));
    const before = new Map(store.routes.map((one) => [one.route.name, one]));
    const served = withReplaced(routes).flatMap(({ name }) => next.get(name) ?? before.get(name) ?? []);
    store.switchRoutes(served, configured);
    onSwitch();

    const outgoing = [...before.values()].filter((one) => store.route(one.route.name) !== one);
    for (const one of outgoing) this.retiring.add(one);
    const starts: Promise<PromiseSettledResult<void>[]>[] = [];
    for (const one of opened) {
      if (this.closing) break;
      const old = before.get(one.route.name);
      if (old) this.halt(old, removedReplyDestination(old, one));
      store.startRoute(one);
      starts.push(Promise.allSettled(this.supervisors.map((supervisor) => supervisor.start(one))));
      await pauseIfDue();
    }
    const failure = (await Promise.all(starts)).flat().find((result) => result.status === 'rejected');
    for (const one of outgoing) {
      void this.retire(one, removedReplyDestination(one, store.route(one.route.name)));
      await pauseIfDue();
    }
    if (failure) throw failure.reason;
  }

  /** Finishes or hands back the work in hand. */
  async stop(): Promise<void> {
    this.phase = 'closing';
    this.shutdown.abort();
    const routes = [...this.store.routes, ...this.retiring];
    await this.finish(routes);
    await Promise.all(routes.map(({ heartbeat }) => heartbeat.stop()));
  }

  private async open(routes: Route[]): Promise<RouteStore[]> {
    const opened = await this.store.openRoutes(routes);
    try {
      for (const store of opened) {
        for (const supervisor of this.supervisors) await supervisor.add(store);
        await pauseIfDue();
      }
      if (this.closing) throw new Error('This process is shutting down.');
      return opened;
    } catch (error) {
      await Promise.all(opened.map((store) => this.retire(store)));
      throw error;
    }
  }

  /** Only the service that sends for `replying` goes on. */
  private halt(store: RouteStore, replying?: string): void {
    for (const supervisor of this.supervisors)
      if (!replying || !supervisor.serves(store, deliveryQueue(replying))) supervisor.halt(store);
  }

  /** Callers who are queued for `replying`, perhaps at another process, are served first. */
  private async retire(store: RouteStore, replying?: string): Promise<void> {
    try {
      if (replying) {
        await this.drain([store]);
        await lastReplies(store, replying, this.shutdown.signal);
      }
      await this.finish([store]);
      await this.store.closeRoute(store);
    } catch (error) {
      this.log.error({ err: error, route: store.route.name }, 'Could not stop the route as it was before the reload');
    }
    this.retiring.delete(store);
  }

  private drain(routes: RouteStore[]): Promise<void> {
    return this.onAll(routes, (supervisor, store) => supervisor.drain(store, this.shutdown.signal));
  }

  private async finish(routes: RouteStore[]): Promise<void> {
    await this.drain(routes);
    await this.onAll(routes, (supervisor, store) => supervisor.remove(store));
  }

  private async onAll(routes: RouteStore[], call: (supervisor: RouteSupervisor, store: RouteStore) => Promise<void>) {
    await Promise.all(this.supervisors.flatMap((supervisor) => routes.map((store) => call(supervisor, store))));
  }
}
