import type { QueueOptions } from 'bullmq';
import type { Route } from '#config';
import type { Connection } from './connection/connection';
import { queueNames, queueSpec, type Topic } from './jobs';
import { RouteStore, topicsChannel, type StoreParts } from './route-store';
import { Space } from './space';
import { readStatus, workLeft, type RouteStatus } from './status';

/** A process with more routes than this closes the workers of those that are idle. */
const WAKEFUL_ROUTES = 16;

/** The queues that a store needs for these routes. */
export function queueSpecs(
  connection: Connection,
  prefix: string,
  routes: Route[],
): (QueueOptions & { name: string })[] {
  return routes.flatMap((route) => {
    const space = new Space(connection, prefix, route.name);
    return queueNames(route).map((queue) => queueSpec(space, queue));
  });
}

/** All that the services share. */
export class Store {
  readonly routes: RouteStore[];
  readonly connection: Connection;
  private readonly byName: Map<string, RouteStore>;

  constructor(
    routes: Route[],
    private readonly parts: StoreParts,
  ) {
    this.connection = parts.connection;
    this.routes = routes.map((route) => new RouteStore(route, parts));
    this.byName = new Map(this.routes.map((store) => [store.route.name, store]));
  }

  route(name: string): RouteStore | undefined {
    return this.byName.get(name);
  }

  /** Starts the workers that the services have registered. */
  async start(): Promise<void> {
    const { connection, prefix } = this.parts;
    await connection.subscribe(topicsChannel(prefix), (text) => {
      const [route = '', topic] = text.split(' ');
      this.route(route)?.pulse.hear(topic as Topic);
    });
    await connection.command('sadd', `${prefix}:routes`, [...this.byName.keys()]);
    for (const { pulse, route } of this.routes) pulse.start(this.routes.length > WAKEFUL_ROUTES && !route.reply);
  }

  /** The routes that have work in the store and are not among `configured`. Their work stays until they are back. */
  async removedRoutes(configured: Route[], signal?: AbortSignal): Promise<RouteStatus[]> {
    const { connection, prefix } = this.parts;
    const names = (await connection.command('smembers', `${prefix}:routes`, [], { signal })) as string[];
    const removed = names.filter((name) => !configured.some((route) => route.name === name)).sort();
    const statuses = await Promise.all(
      removed.map((name) => readStatus(new Space(connection, prefix, name), undefined, signal)),
    );
    return statuses.filter((status) => workLeft(status) > 0);
  }
}
