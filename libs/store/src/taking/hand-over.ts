import { randomUUID } from 'node:crypto';
import { steadyNow } from '#core';
import type { RouteStore } from '../route-store';
import type { Inbox } from './mailboxes';
import { WatchLog } from './watch-log';

/** How long after its successor's last look a route may take from a mailbox again, as when a renaming is undone. */
const BAR_MS = 30_000;
const RENEW_EVERY_MS = 5000;

/** Passes one mailbox from the routes that a route replaces on to that route. */
export class HandOver {
  private renewAtMs = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly inbox: Inbox,
  ) {}

  /** To be asked before each look. False, and nothing may be taken yet, while a former route has files in flight. */
  async isComplete(): Promise<boolean> {
    if (steadyNow() < this.renewAtMs) return true;
    const startMs = steadyNow();
    for (const former of this.store.predecessors.routes) if (!(await this.takeFrom(former))) return false;
    this.renewAtMs = startMs + RENEW_EVERY_MS;
    return true;
  }

  /** Pollers with the earlier configuration may still run, so they are barred before their memory is read. */
  private async takeFrom(former: RouteStore): Promise<boolean> {
    const { routeKeys } = this.store;
    const { source, line } = this.inbox;
    const formerLine = await former.places.lineOf(source);
    const [key, forMs] = [`handed-over:${formerLine}`, source.every + BAR_MS];
    await former.routeKeys.command('set', key, [randomUUID(), 'NX', 'PX', forMs]);
    const bar = await former.routeKeys.command<string | null>('getex', key, ['PX', forMs], { durable: true });
    if (bar === null) return false;
    // Between two bars, the former route may have taken more.
    const field = `${former.route.name} ${line}`;
    if ((await routeKeys.command('hget', 'hand-overs', [field])) === bar) return true;
    if ((await former.status()).inFlight > 0) return false;
    for await (const kept of former.routeKeys.scan('hscan', `taken:${formerLine}`))
      await Promise.all(kept.map((file) => routeKeys.command('hsetnx', `taken:${line}`, file)));
    await this.copyWatches(former, formerLine);
    await routeKeys.command('hset', 'hand-overs', [field, bar], { durable: true });
    return true;
  }

  /** Only a listing shows that a kept file has grown, and a replaced route lists nothing. */
  private async copyWatches(former: RouteStore, formerLine: string): Promise<void> {
    const own = new WatchLog(this.store.routeKeys);
    const known = new Set<string>();
    for await (const { watch } of own.news()) known.add(watch.intake);
    for await (const { watch } of new WatchLog(former.routeKeys).news()) {
      const files = watch.files.filter(({ at }) => at === undefined);
      if (watch.kept && watch.line === formerLine && !known.has(watch.intake))
        await own.add({ ...watch, files, line: this.inbox.line, source: this.inbox.source.name });
    }
  }
}
