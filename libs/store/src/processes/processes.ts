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

/** What a process says of itself. */
interface Description {
  host: string;
  pid: number;
  roles: Role[];
  routes: string[];
  /** It is a `run --once`. */
  once?: true;
  startedAt: string;
}

export interface KnownProcess extends Omit<Description, 'routes'> {
  id: string;
  routes: Set<string>;
  isLive: boolean;
  /** The start and end of its latest unbroken run of reports. An outage of the store breaks every run. */
  sinceMs: number;
  seenMs: number;
}

/** The live processes and the latest that have gone, oldest first, at `nowMs` by the store's clock. */
export interface ProcessList {
  nowMs: number;
  processes: KnownProcess[];
}

type Described = Omit<KnownProcess, 'isLive' | 'sinceMs' | 'seenMs'>;

/** Which processes run on this store. Each reports with one call, however many routes it has. */
export class Processes {
  readonly id = randomUUID();
  private readonly routeKeys: RouteKeys;
  private description?: string;
  private timer?: NodeJS.Timeout;
  private described = new Map<string, Described>();
  private reading?: { list: Promise<ProcessList>; untilMs: number };

  constructor(connection: Connection, prefix: string) {
    this.routeKeys = new RouteKeys(connection, prefix, '_processes');
  }

  /** Lists this process until it leaves or dies. */
  async join(own: Pick<Description, 'roles' | 'routes' | 'once'>): Promise<void> {
    const startedAt = new Date(performance.timeOrigin).toISOString();
    this.description = JSON.stringify({ host: hostname(), pid: process.pid, ...own, startedAt });
    await this.keepReporting();
    this.reading = undefined;
  }

  async leave(): Promise<void> {
    clearTimeout(this.timer);
    const reported = this.report(true, AbortSignal.timeout(LEAVE_WAIT_MS));
    this.description = undefined;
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
    if (this.description) this.timer = setTimeout(() => void this.keepReporting(), REPORT_EVERY_MS).unref();
  }

  /** Never fails: the connection reports an outage, and the next report makes up for this one. */
  private async report(leaves?: true, signal?: AbortSignal): Promise<void> {
    const { id, description } = this;
    if (!description) return;
    const input = { id, description, leaves, silenceMs: SILENCE_MS };
    await this.routeKeys.run(scripts.reportProcess, input, { signal }).catch(() => undefined);
  }

  private async read(): Promise<ProcessList> {
    const known = this.described;
    const { now, reports } = await this.routeKeys.run(scripts.readProcesses, { known: [...known.keys()] });
    this.described = new Map();
    const processes = Object.entries(reports).flatMap(([id, { sinceMs, seenMs, left, description }]) => {
      const described = description ? parseDescription(id, description) : known.get(id);
      if (!described) return [];
      this.described.set(id, described);
      // A report from the future was made before the clock was set back.
      return { ...described, sinceMs, seenMs, isLive: !left && Math.abs(now - seenMs) <= SILENCE_MS };
    });
    return { nowMs: now, processes: processes.sort((one, other) => one.startedAt.localeCompare(other.startedAt)) };
  }
}

function parseDescription(id: string, text: string): Described {
  const description = JSON.parse(text) as Description;
  return { ...description, id, routes: new Set(description.routes) };
}
