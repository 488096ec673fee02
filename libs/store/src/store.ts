import type { QueueOptions } from 'bullmq';
import { withReplaced, type Route } from '#config';
import { StoreAwayError } from '#core';
import { AlertRecords } from './alerts/alert-records';
import { ChannelFailures } from './alerts/channel-failures';
import type { Connection } from './connection/connection';
import { ControlNumbers } from './delivering/control-numbers';
import { StoredFileNames } from './delivering/file-names';
import { recordAction } from './events/record-action';
import { HISTORY_MS } from './history/history';
import type { Topic } from './jobs/jobs';
import { queueNames, queueSpec } from './jobs/queues';
import { migrate } from './migration/migrate';
import type { Acting } from './operating/acting';
import { discardRoute, finishDiscarding } from './operating/discard-route';
import { readStatus, workLeft, type RouteStatus } from './operating/status';
import { pauseNewDestinations } from './operating/switches';
import { Processes } from './processes/processes';
import { TimedRouteKeys } from './operating/timed-route-keys';
import { RouteStore, topicsChannel, type StoreParts } from './route-store';
import { RouteKeys } from './scripting/route-keys';
import type { Trouble } from './troubles/trouble';

/** A process with more routes than this closes the workers of those that are idle. */
const WAKEFUL_ROUTES = 16;
const PREDECESSORS_EVERY_MS = 250;
const INSTALLATION = '_installation';
const ALERTS = '_alerts';

/** The queues that a store needs for these routes. */
export function queueSpecs(
  connection: Connection,
  prefix: string,
  routes: Route[],
): (QueueOptions & { name: string })[] {
  return routes.flatMap((route) => {
    const routeKeys = new RouteKeys(connection, prefix, route.name);
    return queueNames(route).map((queue) => queueSpec(routeKeys, queue));
  });
}

/** All that the services share. */
export class Store {
  readonly routes: RouteStore[];
  readonly connection: Connection;
  readonly controlNumbers: ControlNumbers;
  readonly fileNames: StoredFileNames;
  readonly processes: Processes;
  /** Has the events of routes that have no keys left. */
  readonly installation: RouteKeys;
  private readonly alertKeys: RouteKeys;
  private readonly byName: Map<string, RouteStore>;
  private opening?: Promise<void>;
  private migrated = false;

  constructor(
    /** Those that this process serves. */
    routes: Route[],
    private readonly configured: Route[],
    private readonly parts: StoreParts,
  ) {
    this.connection = parts.connection;
    this.fileNames = new StoredFileNames(parts.connection, parts.prefix);
    this.controlNumbers = new ControlNumbers(parts.connection, parts.prefix);
    this.processes = new Processes(parts.connection, parts.prefix);
    this.installation = new RouteKeys(parts.connection, parts.prefix, INSTALLATION);
    this.alertKeys = new RouteKeys(parts.connection, parts.prefix, ALERTS);
    this.routes = [];
    for (const route of routes) {
      // A route comes after those that it replaces, each of which goes after the ones before it.
      const successor = route.replacedBy ?? route.name;
      this.routes.push(
        new RouteStore(
          route,
          { ...parts, processes: this.processes },
          this.routes.filter((one) => one.route.replacedBy === successor),
        ),
      );
    }
    this.byName = new Map(this.routes.map((store) => [store.route.name, store]));
  }

  /** It can be reached, and its data is in this version's format. */
  get ready(): boolean {
    return this.migrated && this.connection.ready;
  }

  route(name: string): RouteStore | undefined {
    return this.byName.get(name);
  }

  /** `peers` is the same in the processes that have the same routes and channels. */
  alertRecords(peers: string): AlertRecords {
    return new AlertRecords(this.alertKeys, peers);
  }

  /** One for each of these channels whose latest message has not gone out. */
  channelTroubles(channels: string[], signal?: AbortSignal): Promise<Trouble[]> {
    return new ChannelFailures(this.alertKeys).troubles(channels, signal);
  }

  /** Brings what is stored up to date. Nothing may be read or written before this has resolved. */
  open(): Promise<void> {
    return (this.opening ??= this.prepare());
  }

  /** Starts the workers that the services have registered. */
  async start(): Promise<void> {
    const { connection, prefix } = this.parts;
    await this.open();
    await Promise.all([this.watchPredecessors(), ...this.routes.map(pauseNewDestinations)]);
    await connection.subscribe(topicsChannel(prefix), (text) => {
      const [route = '', topic] = text.split(' ');
      this.route(route)?.heartbeat.hear(topic as Topic);
    });
    for (const { heartbeat, route } of this.routes)
      heartbeat.start(this.routes.length > WAKEFUL_ROUTES && !route.reply);
  }

  /** The routes that have work in the store and are not configured. */
  async removedRoutes(signal?: AbortSignal): Promise<RouteStatus[]> {
    const configured = new Set(withReplaced(this.configured).map(({ name }) => name));
    const removed = (await this.storedRoutes(signal)).filter(({ route }) => !configured.has(route));
    const statuses = await Promise.all(removed.map((routeKeys) => readStatus(routeKeys, undefined, signal)));
    return statuses.filter((status) => workLeft(status) > 0);
  }

  /** Deletes all that a route which is no longer configured has stored, in the store and in the spill. */
  discardRoute(name: string, acting?: Acting, count?: number): Promise<boolean> {
    const { connection, prefix } = this.parts;
    const events = new TimedRouteKeys(connection, prefix, INSTALLATION, acting);
    return discardRoute(new RouteKeys(connection, prefix, name), this.parts, () =>
      recordAction(events, { kind: 'discard', of: 'route', route: name, count }, HISTORY_MS),
    );
  }

  private async prepare(): Promise<void> {
    const { connection, prefix, log } = this.parts;
    await Promise.all((await this.storedRoutes()).map((routeKeys) => finishDiscarding(routeKeys, this.parts)));
    await connection.command('sadd', `${prefix}:routes`, [...this.byName.keys()]);
    await migrate(await this.storedRoutes(), withReplaced(this.configured), this.controlNumbers, log);
    this.migrated = true;
  }

  /** Resolves after the first look, and looks again for as long as the store is open. */
  private async watchPredecessors(): Promise<void> {
    const watched = this.routes.map(({ predecessors }) => predecessors).filter(({ exist }) => exist);
    if (watched.length === 0) return;
    await Promise.all(watched.map((predecessors) => predecessors.refresh()));
    const again = () => void this.watchPredecessors().catch((error) => error instanceof StoreAwayError || later());
    const later = () => setTimeout(again, PREDECESSORS_EVERY_MS).unref();
    later();
  }

  /** Every route that has run on this store, by name. */
  private async storedRoutes(signal?: AbortSignal): Promise<RouteKeys[]> {
    const { connection, prefix } = this.parts;
    const names = (await connection.command('smembers', `${prefix}:routes`, [], { signal })) as string[];
    return names.sort().map((name) => new RouteKeys(connection, prefix, name));
  }
}
