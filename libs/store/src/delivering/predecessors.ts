import type { Destination } from '#config';
import type { RouteStatus } from '../operating/status';
import type { RouteStore } from '../route-store';

/** A process that knows of a rename records it in the store, for those that do not. The record lasts this long unrenewed. */
const ANNOUNCED_FOR_MS = 30_000;
const ANNOUNCE_EVERY_MS = 5000;

/**
 * The routes and destinations that a route's destinations replace. Their work goes first, so that it is not overtaken by
 * newer items of its keys, and so that the receiver does not get the calls of both at once.
 */
export class Predecessors {
  /** The routes that replace this one. */
  readonly successors: RouteStore[] = [];
  private waits = new Map<string, string>();
  private announcedMs = -Infinity;

  /** `routes` are those that this route replaces. */
  constructor(
    private readonly store: RouteStore,
    readonly routes: RouteStore[] = [],
  ) {
    for (const { predecessors } of routes) predecessors.successors.push(store);
  }

  get exist(): boolean {
    return this.routes.length > 0 || this.histories !== undefined;
  }

  /** For each destination that replaces others, all its names, oldest first. */
  get histories(): string[][] | undefined {
    const histories = this.store.route.to.filter(({ replaces }) => replaces?.length).map(namesOf);
    return histories.length > 0 ? histories : undefined;
  }

  /** The destinations of this route whose items go before those of `name`. */
  before(name: string): string[] | undefined {
    const names = this.histories?.find((one) => one.includes(name));
    return names?.slice(0, names.indexOf(name));
  }

  /** What a destination waits for, as of the last `refresh`: `<route>`, or `<route>.<destination>`. */
  waitsFor(destination: string): string | undefined {
    return this.waits.get(destination);
  }

  async refresh(): Promise<void> {
    const { store, routes } = this;
    await this.announce();
    const [own, ...others] = await Promise.all([store, ...routes].map((one) => one.status()));
    const waits = new Map<string, string>();
    for (const destination of store.route.to) {
      const allNames = namesOf(destination);
      allNames.forEach((name, at) => {
        const first = others.find((status) => hasWork(status, allNames))?.name;
        const earlier = allNames.slice(0, at).find((former) => hasItems(own as RouteStatus, former));
        const awaited = first ?? (earlier && `${store.route.name}.${earlier}`);
        if (awaited) waits.set(name, awaited);
      });
    }
    this.waits = waits;
  }

  private async announce(): Promise<void> {
    const { histories } = this;
    if (!histories || performance.now() < this.announcedMs + ANNOUNCE_EVERY_MS) return;
    await this.store.routeKeys.command('set', 'renamed', [JSON.stringify(histories), 'PX', ANNOUNCED_FOR_MS]);
    this.announcedMs = performance.now();
  }
}

/** The names under which a receiver has had work, oldest first. */
function namesOf({ name, replaces = [] }: Destination): string[] {
  return [...replaces, name];
}

function hasItems({ destinations }: RouteStatus, name: string): boolean {
  const { pending = 0, held = 0 } = destinations[name] ?? {};
  return pending + held > 0;
}

function hasWork(status: RouteStatus, names: string[]): boolean {
  return status.unsplit + status.unassigned > 0 || names.some((name) => hasItems(status, name));
}
