import type { Destination } from '#config';
import type { RouteStore } from '../route-store';
import type { RouteStatus } from '../operating/status';

/**
 * The routes and destinations that a route's destinations replace. Their work goes first, so that it is not overtaken by
 * newer items of its keys, and so that the receiver does not get the calls of both at once.
 */
export class Predecessors {
  /** The routes that replace this one. */
  readonly successors: RouteStore[] = [];
  private waits = new Map<string, string>();

  /** `routes` are those that this route replaces. */
  constructor(
    private readonly store: RouteStore,
    readonly routes: RouteStore[] = [],
  ) {
    for (const { predecessors } of routes) predecessors.successors.push(store);
  }

  get exist(): boolean {
    return this.routes.length > 0 || this.store.route.to.some(({ replaces }) => replaces?.length);
  }

  /** What a destination waits for, as of the last `refresh`: `<route>`, or `<route>.<destination>`. */
  waitsFor(destination: string): string | undefined {
    return this.waits.get(destination);
  }

  async refresh(): Promise<void> {
    const { store, routes } = this;
    const [own, ...others] = await Promise.all([store, ...routes].map((one) => one.status()));
    const waits = new Map<string, string>();
    for (const destination of store.route.to) {
      const line = lineOf(destination);
      line.forEach((name, at) => {
        const first = others.find((status) => hasWork(status, line))?.name;
        const earlier = line.slice(0, at).find((former) => hasItems(own as RouteStatus, former));
        const awaited = first ?? (earlier && `${store.route.name}.${earlier}`);
        if (awaited) waits.set(name, awaited);
      });
    }
    this.waits = waits;
  }
}

/** The names under which a receiver has had work, oldest first. */
function lineOf({ name, replaces = [] }: Destination): string[] {
  return [...replaces, name];
}

function hasItems({ destinations }: RouteStatus, name: string): boolean {
  const { pending = 0, held = 0 } = destinations[name] ?? {};
  return pending + held > 0;
}

function hasWork(status: RouteStatus, names: string[]): boolean {
  return status.unsplit + status.unassigned > 0 || names.some((name) => hasItems(status, name));
}
