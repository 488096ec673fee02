import type { Queue } from 'bullmq';
import type { Layout } from '#batching';
import { passesUnmatched, withReplaced, type Destination, type Route } from '#config';
import type { Spill } from '#connectors';
import type { Log } from '#core';
import { Interchanges } from './acknowledgements/interchanges';
import { Cache } from './cache';
import type { Connection } from './connection/connection';
import { Predecessors } from './delivering/predecessors';
import { Heartbeat } from './jobs/heartbeat';
import { Jobs } from './jobs/jobs';
import { Problems } from './operating/problems';
import { readStatus, type RouteStatus } from './operating/status';
import type { Limits } from './payloads/limits';
import { Payloads } from './payloads/payloads';
import type { Processes } from './processes/processes';
import { RouteKeys } from './scripting/route-keys';
import { Origins } from './splitting/origins';
import { Places } from './taking/places';

/** What the routes of a process share. */
export interface StoreParts {
  connection: Connection;
  prefix: string;
  spill?: Spill;
  processes?: Processes;
  /** All routes of the present configuration. */
  configured?: () => Route[];
  queueNamed: (name: string) => Queue | undefined;
  log: Log;
}

export function spillFolderOf(prefix: string, route: string): string {
  return `${encodeURIComponent(prefix)}/${route}`;
}

export function topicsChannel(prefix: string): string {
  return `${prefix}:topics`;
}

/** One route's part of the store. Each service reaches it through the calls that are made for that service. */
export class RouteStore {
  /** Those that are configured, and those that they replace. */
  readonly destinations: Destination[];
  readonly predecessors: Predecessors;
  readonly routeKeys: RouteKeys;
  readonly payloads: Payloads;
  readonly origins: Origins;
  readonly places: Places;
  readonly jobs: Jobs;
  readonly heartbeat: Heartbeat;
  readonly problems: Problems;
  readonly processes?: Processes;
  readonly layouts: Cache<Layout>;
  readonly interchanges: Interchanges;
  private readonly configured: StoreParts['configured'];

  constructor(
    readonly route: Route,
    { connection, prefix, spill, processes, configured, queueNamed, log }: StoreParts,
    /** The routes that it replaces. */
    replaced: RouteStore[] = [],
  ) {
    this.destinations = withReplaced(route.to);
    this.predecessors = new Predecessors(this, replaced);
    const routeKeys = (this.routeKeys = new RouteKeys(connection, prefix, route.name, (jobs) =>
      this.jobs.follow(jobs),
    ));
    this.payloads = new Payloads(routeKeys, spill, spillFolderOf(prefix, route.name), () => this.limits());
    this.origins = new Origins(routeKeys);
    this.places = new Places(
      routeKeys,
      route.projectFolder,
      replaced.map(({ places }) => places),
    );
    this.jobs = new Jobs(routeKeys, topicsChannel(prefix), queueNamed, log);
    this.heartbeat = new Heartbeat(this, log);
    this.problems = new Problems(routeKeys, route, log);
    this.processes = processes;
    this.configured = configured;
    this.interchanges = new Interchanges(connection, prefix);
    this.layouts = new Cache(
      64,
      async (id) => JSON.parse(await routeKeys.command<string>('hget', 'layouts', [id])) as Layout,
    );
  }

  get passesUnmatched(): boolean {
    return passesUnmatched(this.route, this.configured?.() ?? []);
  }

  limits(): Limits {
    const { backlog, rate } = this.route;
    const memoryBytes = this.routeKeys.connection.memoryLimitBytes;
    // What waits for a destination that is no longer configured would never make room.
    const { removed } = this.heartbeat;
    return {
      items: backlog.items + removed.items,
      bytes: backlog.bytes + removed.bytes,
      memoryBytes,
      usedBytes: this.routeKeys.connection.usedBytes(this.routeKeys.prefix),
      spills: !!this.payloads.spill,
      rate,
    };
  }

  status(signal?: AbortSignal): Promise<RouteStatus> {
    return readStatus(this.routeKeys, this, signal);
  }
}
