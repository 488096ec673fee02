import { randomUUID } from 'node:crypto';
import { steadyNow } from '#core';
import type { RouteStore } from '../route-store';
import type { PolledMailbox } from './mailboxes';
import { WatchLog } from './watch-log';

/** How long a replaced route stays blocked after its successor's missed poll. It expires so a rename can be undone. */
const BLOCK_MS = 30_000;
const RENEW_EVERY_MS = 5000;

/** Passes one mailbox from the routes that a route replaces on to that route. */
export class HandOver {
  private renewAtMs = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly polled: PolledMailbox,
  ) {}

  /** Call before each poll. False while a replaced route has files in flight: nothing may be taken yet. */
  async isComplete(): Promise<boolean> {
    if (steadyNow() < this.renewAtMs) return true;
    const startMs = steadyNow();
    for (const former of this.store.predecessors.routes) if (!(await this.takeFrom(former))) return false;
    this.renewAtMs = startMs + RENEW_EVERY_MS;
    return true;
  }

  /** Pollers with the old configuration may still run, so they are blocked before their taken files are copied. */
  private async takeFrom(former: RouteStore): Promise<boolean> {
    const { routeKeys } = this.store;
    const { source, line } = this.polled;
    const formerLine = await former.places.lineOf(source);
    const [key, forMs] = [`handed-over:${formerLine}`, source.every + BLOCK_MS];
    await former.routeKeys.command('set', key, [randomUUID(), 'NX', 'PX', forMs]);
    const blockToken = await former.routeKeys.command<string | null>('getex', key, ['PX', forMs], { durable: true });
    if (blockToken === null) return false;
    // If an earlier block expired, the former route may have taken more files since.
    const field = `${former.route.name} ${line}`;
    if ((await routeKeys.command('hget', 'hand-overs', [field])) === blockToken) return true;
    if ((await former.status()).inFlight > 0) return false;
    for await (const kept of former.routeKeys.scan('hscan', `taken:${formerLine}`))
      await Promise.all(kept.map((file) => routeKeys.command('hsetnx', `taken:${line}`, file)));
    await this.copyWatches(former, formerLine);
    await routeKeys.command('hset', 'hand-overs', [field, blockToken], { durable: true });
    return true;
  }

  /** Only a listing shows that a kept file has grown, and a replaced route lists nothing. */
  private async copyWatches(former: RouteStore, formerLine: string): Promise<void> {
    const own = new WatchLog(this.store.routeKeys);
    const known = new Set<string>();
    for await (const { watch } of own.readNew()) known.add(watch.intake);
    for await (const { watch } of new WatchLog(former.routeKeys).readNew()) {
      const files = watch.files.filter(({ at }) => at === undefined);
      if (watch.kept && watch.line === formerLine && !known.has(watch.intake))
        await own.add({ ...watch, files, line: this.polled.line, source: this.polled.source.name });
    }
  }
}
