import type { Log } from '#core';
import type { Store } from '#store';
import { RouteSupervisor, type RouteContext, type RouteWorker } from './route-supervisor';
import type { RunPolicy } from './run-policy';

/** Starts and stops the services of a process together. */
export class Lifecycle {
  private readonly supervisors: RouteSupervisor[] = [];
  private phase: 'starting' | 'working' | 'closing' = 'starting';

  constructor(
    private readonly store: Store,
    private readonly policy: RunPolicy,
    private readonly log: Log,
  ) {}

  get closing(): boolean {
    return this.phase === 'closing';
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
    await Promise.all(this.supervisors.map((supervisor) => supervisor.start()));
    if (!this.closing) this.phase = 'working';
  }

  /** Finishes or hands back the work in hand. */
  async stop(): Promise<void> {
    this.phase = 'closing';
    await Promise.all(this.supervisors.map((supervisor) => supervisor.drain()));
    await Promise.all(this.supervisors.map((supervisor) => supervisor.stop()));
    await Promise.all(this.store.routes.map(({ heartbeat }) => heartbeat.stop()));
  }
}
