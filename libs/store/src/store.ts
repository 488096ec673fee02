import type { QueueOptions } from 'bullmq';
import { withReplaced, type Route } from '#config';
import { pauseIfDue, StoreAwayError } from '#core';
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
import { OpenQueues } from './open-queues';
import type { Acting } from './operating/acting';
import { discardRoute, finishDiscarding } from './operating/discard-route';
import { readStatus, workLeft, type RouteStatus } from './operating/status';
import { pauseNewDestinations } from './operating/switches';
import { Processes } from './processes/processes';
import { TimedRouteKeys } from './operating/timed-route-keys';
import { RouteStore, topicsChannel, type StoreParts } from './route-store';
import { RouteKeys } from './scripting/route-keys';
import { configurationTroubles } from './troubles/configuration';
import type { Trouble } from './troubles/trouble';

/** A process with more routes than this closes the workers of those that are idle. */
const WAKEFUL_ROUTES = 16;
/** With more routes than this, the heartbeats of the idle ones would take much of a process's time at rest. */
const MANY_ROUTES = 250;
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
  /** Those that this process serves. A reload replaces the list, and the entries of the routes that have changed. */
  routes: RouteStore[] = [];
  readonly connection: Connection;
  readonly controlNumbers: ControlNumbers;
  readonly fileNames: StoredFileNames;
  readonly processes: Processes;
  /** Has the events of routes that have no keys left. */
  readonly installation: RouteKeys;
  private readonly alertKeys: RouteKeys;
  private readonly queues = new OpenQueues();
  private byName = new Map<string, RouteStore>();
  private predecessorsTimer?: NodeJS.Timeout;
  private opening?: Promise<void>;
  private migrated = false;

  constructor(
    /** Those that this process serves. */
    routes: Route[],
    private configured: Route[],
    private readonly parts: StoreParts,
  ) {
    this.connection = parts.connection;
    this.fileNames = new StoredFileNames(parts.connection, parts.prefix);
    this.controlNumbers = new ControlNumbers(parts.connection, parts.prefix);
    this.processes = new Processes(parts.connection, parts.prefix);
    this.installation = new RouteKeys(parts.connection, parts.prefix, INSTALLATION);
    this.alertKeys = new RouteKeys(parts.connection, parts.prefix, ALERTS);
    const stores = [...this.storesOf(routes)];
    for (const store of stores) this.queues.open(store, parts.queueNamed);
    this.switchRoutes(stores, configured);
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

  /** Refused reloads, and replicas that differ, among the processes that serve any of `routes`. */
  async configurationTroubles(routes = this.routes, signal?: AbortSignal): Promise<Trouble[]> {
    const names = routes.map(({ route }) => route.name);
    return configurationTroubles(await this.processes.list(signal), names);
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
    for (const store of this.routes) this.startRoute(store);
  }

  /** For routes that join a store which has started. Each has to be closed, whether or not it comes to be served. */
  async openRoutes(routes: Route[]): Promise<RouteStore[]> {
    const { connection, prefix } = this.parts;
    const stores: RouteStore[] = [];
    for (const store of this.storesOf(routes)) {
      this.queues.open(store);
      stores.push(store);
      await pauseIfDue();
    }
    try {
      await Promise.all(stores.map(({ routeKeys }) => finishDiscarding(routeKeys, this.parts)));
      if (routes.length > 0)
        await connection.command(
          'sadd',
          `${prefix}:routes`,
          routes.map(({ name }) => name),
        );
      await Promise.all([this.watchPredecessors(stores), ...stores.map(pauseNewDestinations)]);
      return stores;
    } catch (error) {
      await Promise.all(stores.map((store) => this.closeRoute(store)));
      throw error;
    }
  }

  /** From now on, these are the routes that this process serves. */
  switchRoutes(routes: RouteStore[], configured: Route[]): void {
    this.routes = routes;
    this.byName = new Map(routes.map((store) => [store.route.name, store]));
    this.configured = configured;
    if (this.migrated) this.watchPredecessorsLater();
  }

  startRoute({ heartbeat, route }: RouteStore): void {
    heartbeat.start(this.routes.length > WAKEFUL_ROUTES && !route.reply, this.routes.length > MANY_ROUTES);
  }

  /** Call it once no service works on it. Its work stays in the store. */
  async closeRoute(store: RouteStore): Promise<void> {
    await store.heartbeat.stop();
    await this.queues.close(store);
  }

  /** The routes that have work in the store and are not configured. */
  async removedRoutes(signal?: AbortSignal): Promise<RouteStatus[]> {
    const configured = new Set(withReplaced(this.configured).map(({ name }) => name));
    const removed = (await this.storedRoutes(signal)).filter(({ route }) => !configured.has(route));
    const statuses = await Promise.all(removed.map((routeKeys) => readStatus(routeKeys, undefined, signal)));
    return statuses.filter((status) => workLeft(status) > 0);
  }

  /** For a user's action that belongs to no route. */
  installationFor(acting?: Acting): RouteKeys {
    return new TimedRouteKeys(this.connection, this.parts.prefix, INSTALLATION, acting);
  }

  /** Deletes all that a route which is no longer configured has stored, in the store and in the spill. */
  discardRoute(name: string, acting?: Acting, count?: number): Promise<boolean> {
    const { connection, prefix } = this.parts;
    return discardRoute(new RouteKeys(connection, prefix, name), this.parts, () =>
      recordAction(this.installationFor(acting), { kind: 'discard', of: 'route', route: name, count }, HISTORY_MS),
    );
  }

  /** A route comes after those that it replaces, each of which goes after the ones before it. */
  private *storesOf(routes: Route[]): Iterable<RouteStore> {
    const parts = {
      ...this.parts,
      processes: this.processes,
      configured: () => this.configured,
      queueNamed: this.queues.named,
    };
    let replaced: RouteStore[] = [];
    for (const route of routes) {
      const store = new RouteStore(route, parts, replaced);
      replaced = route.replacedBy ? [...replaced, store] : [];
      yield store;
    }
  }

  private async prepare(): Promise<void> {
    const { connection, prefix, log } = this.parts;
    await Promise.all((await this.storedRoutes()).map((routeKeys) => finishDiscarding(routeKeys, this.parts)));
    await connection.command('sadd', `${prefix}:routes`, [...this.byName.keys()]);
    await migrate(await this.storedRoutes(), withReplaced(this.configured), this.controlNumbers, log);
    this.migrated = true;
  }

  /** Resolves after the first look, and looks again for as long as the store is open. */
  private async watchPredecessors(routes = this.routes): Promise<void> {
    const watched = routes.map(({ predecessors }) => predecessors).filter(({ exist }) => exist);
    if (watched.length === 0) return;
    await Promise.all(watched.map((predecessors) => predecessors.refresh()));
    this.watchPredecessorsLater();
  }

  private watchPredecessorsLater(): void {
    const look = () =>
      void this.watchPredecessors().catch((error) => error instanceof StoreAwayError || this.watchPredecessorsLater());
    clearTimeout(this.predecessorsTimer);
    this.predecessorsTimer = setTimeout(look, PREDECESSORS_EVERY_MS).unref();
  }

  /** Every route that has run on this store, by name. */
  private async storedRoutes(signal?: AbortSignal): Promise<RouteKeys[]> {
    const { connection, prefix } = this.parts;
    const names = (await connection.command('smembers', `${prefix}:routes`, [], { signal })) as string[];
    return names.sort().map((name) => new RouteKeys(connection, prefix, name));
  }
}
