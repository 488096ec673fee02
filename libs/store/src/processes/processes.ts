import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { StoreAwayError, untilAborted, type Role } from '#core';
import type { Connection } from '../connection/connection';
import { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

const REPORT_EVERY_MS = 2500;
/** A process that has not reported for this long counts as gone. */
const SILENCE_MS = 10_000;
/** The statuses of all routes share one reading. */
const READING_LASTS_MS = 250;
const LEAVE_WAIT_MS = 1000;

/** What came of reading the configuration again. The lists name routes. */
export type ReloadResult =
  | { outcome: 'reloaded' | 'unchanged'; added: string[]; changed: string[]; removed: string[] }
  | { outcome: 'refused'; errors: string[] };

/** What a process says of itself. */
interface Description {
  host: string;
  pid: number;
  roles: Role[];
  routes: string[];
  /** It is a `run --once`. */
  once?: true;
  startedAt: string;
  /** Stands until a reload succeeds. */
  refusal?: { errors: string[]; since: string };
  /** The latest request for a reload that it has carried out. */
  answer?: { reloadMs: number; result: ReloadResult };
}

export interface KnownProcess extends Omit<Description, 'routes'> {
  id: string;
  routes: Set<string>;
  isLive: boolean;
  /** The start and end of its latest unbroken run of reports. An outage of the store breaks every run. */
  sinceMs: number;
  seenMs: number;
  /** Of its configuration, and since when it has run that. */
  version?: string;
  versionMs?: number;
}

/** The live processes and the latest that have gone, oldest first, at `nowMs` by the store's clock. */
export interface ProcessList {
  nowMs: number;
  processes: KnownProcess[];
}

type Described = Omit<KnownProcess, 'isLive' | 'sinceMs' | 'seenMs'> & { revision: number };

/** Which processes run on this store. Each reports with one call, however many routes it has. */
export class Processes {
  readonly id = randomUUID();
  private readonly routeKeys: RouteKeys;
  /** Of this process's configuration, as of its latest report. */
  version?: string;
  private readonly channel: string;
  private own?: { description: Description; text: string; revision: number; digest: string };
  private onReload?: (reloadMs: number) => void;
  private heardReloadMs?: number;
  private timer?: NodeJS.Timeout;
  private described = new Map<string, Described>();
  private reading?: { list: Promise<ProcessList>; untilMs: number };

  constructor(connection: Connection, prefix: string) {
    this.routeKeys = new RouteKeys(connection, prefix, '_processes');
    this.channel = `${prefix}:reload`;
  }

  /** Lists this process until it leaves or dies. `digest` stands for its configuration, and is not stored. */
  async join(own: Pick<Description, 'roles' | 'routes' | 'once'>, digest = ''): Promise<void> {
    const startedAt = new Date(performance.timeOrigin).toISOString();
    const description = { host: hostname(), pid: process.pid, ...own, startedAt };
    this.own = { description, text: JSON.stringify(description), revision: 1, digest };
    await this.keepReporting();
    this.reading = undefined;
  }

  /** Changes what is listed of this process, and reports it at once. */
  async update(news: Partial<Pick<Description, 'routes' | 'refusal' | 'answer'>>, digest?: string): Promise<void> {
    const { own } = this;
    if (!own) return;
    const description = { ...own.description, ...news };
    const text = JSON.stringify(description);
    this.own = { description, text, revision: own.revision + 1, digest: digest ?? own.digest };
    await this.report();
    this.reading = undefined;
  }

  /** Hears of each request for a reload since this process began. Several that come together count as the last. */
  async onReloadRequest(listener: (reloadMs: number) => void): Promise<void> {
    this.onReload = listener;
    await this.routeKeys.connection.subscribe(this.channel, () => void this.report());
  }

  /** Gives the request's name. A process that misses the announcement learns of it with its next report. */
  async requestReload(signal?: AbortSignal): Promise<number> {
    const { reloadMs } = await this.routeKeys.run(scripts.requestReload, {}, { signal });
    this.routeKeys.connection.publish(this.channel, '');
    return reloadMs;
  }

  async leave(): Promise<void> {
    clearTimeout(this.timer);
    const reported = this.report(true, AbortSignal.timeout(LEAVE_WAIT_MS));
    this.own = undefined;
    await reported;
  }

  list(signal?: AbortSignal): Promise<ProcessList> {
    if (!this.reading || performance.now() > this.reading.untilMs) {
      const list = this.read().finally(() => (reading.untilMs = performance.now() + READING_LASTS_MS));
      const reading = (this.reading = { list, untilMs: Infinity });
    }
    const { list } = this.reading;
    return signal ? untilAborted(list, signal, () => new StoreAwayError('The store did not answer in time.')) : list;
  }

  private async keepReporting(): Promise<void> {
    await this.report();
    if (this.own) this.timer = setTimeout(() => void this.keepReporting(), REPORT_EVERY_MS).unref();
  }

  /** Never fails: the connection reports an outage, and the next report makes up for this one. */
  private async report(leaves?: true, signal?: AbortSignal): Promise<void> {
    if (!this.own) return;
    const { text: description, revision, digest } = this.own;
    const input = { id: this.id, description, revision, digest, salt: randomUUID(), leaves, silenceMs: SILENCE_MS };
    const reply = await this.routeKeys.run(scripts.reportProcess, input, { signal }).catch(() => undefined);
    if (!reply) return;
    const { now, version, reloadMs } = reply;
    this.version = version;
    if (reloadMs === undefined || reloadMs === this.heardReloadMs) return;
    this.heardReloadMs = reloadMs;
    if (now - reloadMs < performance.now()) return this.onReload?.(reloadMs);
    // It has started since, and so has read the files after the request.
    await this.update({ answer: { reloadMs, result: { outcome: 'unchanged', added: [], changed: [], removed: [] } } });
  }

  private async read(): Promise<ProcessList> {
    const before = this.described;
    const known = Object.fromEntries([...before].map(([id, { revision }]) => [id, revision]));
    const { now, reports } = await this.routeKeys.run(scripts.readProcesses, { known });
    this.described = new Map();
    const processes = Object.entries(reports).flatMap(([id, { left, description, revision = 0, ...report }]) => {
      const described = description ? parseDescription(id, description, revision) : before.get(id);
      if (!described) return [];
      this.described.set(id, described);
      // A report from the future was made before the clock was set back.
      return { ...described, ...report, isLive: !left && Math.abs(now - report.seenMs) <= SILENCE_MS };
    });
    return { nowMs: now, processes: processes.sort((one, other) => one.startedAt.localeCompare(other.startedAt)) };
  }
}

function parseDescription(id: string, text: string, revision: number): Described {
  const description = JSON.parse(text) as Description;
  return { ...description, id, revision, routes: new Set(description.routes) };
}
