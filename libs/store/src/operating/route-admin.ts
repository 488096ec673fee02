import type { Route } from '#config';
import { parseId } from '#core';
import { Payloads } from '../payloads/payloads';
import type { RouteStore } from '../route-store';
import type { RouteKeys } from '../scripting/route-keys';
import type { Acting } from './acting';
import * as scripts from './scripts';
import { TimedRouteKeys, ADMIN_TIMEOUT_MS } from './timed-route-keys';

/** An operator's call cannot be met, for a reason that the text explains. */
export class Refusal extends Error {
  constructor(
    readonly reason: 'unknown' | 'purged' | 'conflict' | 'invalid' | 'cursor',
    text: string,
  ) {
    super(text);
  }
}

export interface Paging {
  next?: string;
  limit: number;
}

export interface Page<Entry> {
  entries: Entry[];
  next?: string;
}

/** The parts of a cursor, which are all undefined on the first page. */
export function cursorParts(next: string | undefined, shape: RegExp): (string | undefined)[] {
  if (!next) return [];
  const parts = shape.exec(next);
  if (!parts) throw new Refusal('cursor', '"next" must be the value that the page before gave.');
  return parts.slice(1);
}

/** A route's part of the store, as operators reach it. */
export class RouteAdmin {
  readonly route: Route;
  readonly routeKeys: RouteKeys;
  readonly payloads: Payloads;

  constructor(
    readonly store: RouteStore,
    storePrefix: string,
    acting?: Acting,
  ) {
    this.route = store.route;
    this.routeKeys = new TimedRouteKeys(
      store.routeKeys.connection,
      storePrefix,
      store.route.name,
      acting,
      store.jobs.follow,
    );
    this.payloads = new Payloads(this.routeKeys, store.payloads.spill, store.payloads.folder, () => store.limits());
  }

  gauge(): Promise<scripts.Gauge> {
    return this.routeKeys.run(scripts.gauge, {});
  }

  /** For the calls that the route's store makes itself. */
  deadline(): AbortSignal {
    return AbortSignal.timeout(ADMIN_TIMEOUT_MS);
  }

  /** Runs `mget` or `exists`. */
  onKeys<Reply>(command: string, [first = '', ...rest]: string[]): Promise<Reply> {
    return this.routeKeys.command(
      command,
      first,
      rest.map((key) => this.routeKeys.prefix + key),
    );
  }

  /** A page of a sorted set. Its cursor is a score, so entries that leave meanwhile do not shift the later pages. */
  async page(
    key: string,
    { next, limit }: Paging,
    order: 'rising' | 'falling' = 'rising',
  ): Promise<Page<[string, number]> & { cursorAt(entry: number): string }> {
    const [from, passed = '0'] = cursorParts(next, /^(\d{1,15})-(\d{1,9})$/);
    const range = order === 'rising' ? [from ?? '-inf', '+inf', 'BYSCORE'] : [from ?? '+inf', '-inf', 'BYSCORE', 'REV'];
    const flat = await this.routeKeys.command<string[]>('zrange', key, [
      ...range,
      'LIMIT',
      passed,
      limit + 1,
      'WITHSCORES',
    ]);
    const entries = flat.flatMap((member, at): [string, number][] => (at % 2 ? [] : [[member, Number(flat[at + 1])]]));
    const cursorAt = (at: number) => {
      const score = entries[at]?.[1];
      const ties = at - entries.findIndex((entry) => entry[1] === score);
      return `${score}-${ties + (String(score) === from ? Number(passed) : 0)}`;
    };
    return { entries: entries.slice(0, limit), next: entries.length > limit ? cursorAt(limit) : undefined, cursorAt };
  }

  /** Says why the store has nothing under an id. */
  async missing(id: string): Promise<Refusal> {
    const { purgedStamp = '' } = await this.gauge();
    return (parseId(id)?.stamp ?? '~') <= purgedStamp ? purged(id) : unknown(id);
  }
}

export function unknown(id: string, why = 'this installation has not given it out'): Refusal {
  return new Refusal('unknown', `The id ${id} is unknown: ${why}.`);
}

export function purged(id: string): Refusal {
  return new Refusal('purged', `The history of ${id} has been purged, by retention.trace or to make room.`);
}
