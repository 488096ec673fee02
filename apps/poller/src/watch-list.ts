import { mailboxTraits, WATCH_MS } from '#connectors';
import { Mutex, steadyNow } from '#core';
import {
  claimIdOf,
  WatchLog,
  type PolledMailbox,
  type Mailboxes,
  type RouteStore,
  type TakenFile,
  type Watch,
} from '#store';
import { GrowthWatch } from './growth-watch';

/** How soon this process hears of the files that another poller has put away. */
const CATCH_UP_EVERY_MS = 5000;

/** Keeps a `GrowthWatch` for each of a route's mailboxes up to date with the store. */
export class WatchList {
  private readonly log: WatchLog;
  private readonly watches = new Map<PolledMailbox, GrowthWatch>();
  private readonly mutex = new Mutex();
  private catchUpAtMs = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly mailboxes: Mailboxes,
  ) {
    this.log = new WatchLog(store.routeKeys);
  }

  refreshSoon(): void {
    this.catchUpAtMs = 0;
  }

  /** As far as this process has heard. */
  hasNothingFor(polled: PolledMailbox): boolean {
    return this.catchUpAtMs > 0 && this.watches.get(polled)?.isEmpty !== false;
  }

  /** The mailbox's watch, refreshed from the store. Undefined for a mailbox that the route no longer has. */
  async current({ line, source }: PolledMailbox): Promise<GrowthWatch | undefined> {
    await this.catchUp();
    const polled = await this.mailboxes.onLine(line, source.name);
    return polled && this.watches.get(polled);
  }

  /** The files that have grown since they were put away. Unless `thorough`, only some files are checked. */
  async grownIn(polled: PolledMailbox, thorough: boolean): Promise<TakenFile[]> {
    if (!polled.mailbox.files) return [];
    if (steadyNow() >= this.catchUpAtMs) await this.catchUp();
    else await this.mutex.run(() => Promise.resolve());
    return this.watches.get(polled)?.grown(thorough) ?? [];
  }

  /** Removes the files that were kept in a hidden folder for a watch that the store no longer has. */
  async removeUnwatched({ source, mailbox: { files } }: PolledMailbox): Promise<void> {
    // A mailbox that may only be read need not let its hidden folders be listed.
    const retained = await (source.after === 'keep' ? files?.retained().catch(() => []) : files?.retained());
    if (!files || !retained?.length) return;
    await this.catchUp();
    const prefix = claimIdOf(this.store.route.name, '');
    for (const claimId of retained) {
      const intake = claimId.slice(prefix.length);
      if (!claimId.startsWith(prefix) || !/^[0-9a-z]{10}$/.test(intake)) continue;
      if (![...this.watches.values()].some((watch) => watch.has(intake))) await files.removeRetained(claimId);
    }
  }

  private async end(id: string, { intake, files }: Watch, { mailbox }: PolledMailbox): Promise<void> {
    await this.log.remove(id);
    const claimId = claimIdOf(this.store.route.name, intake);
    if (files.some(({ at }) => at?.includes(claimId))) await mailbox.files?.removeRetained(claimId);
  }

  private catchUp(): Promise<void> {
    this.catchUpAtMs = steadyNow() + CATCH_UP_EVERY_MS;
    return this.mutex.run(async () => {
      for await (const { id, atMs, watch } of this.log.readNew()) {
        const polled = await this.mailboxes.onLine(watch.line, watch.source);
        if (polled?.mailbox.files) {
          const growth =
            this.watches.get(polled) ?? new GrowthWatch(polled.mailbox.files, !!mailboxTraits(polled.source).isLocal);
          this.watches.set(polled, growth);
          growth.add(watch, atMs, () => this.end(id, watch, polled));
        } else if (watch.done && atMs < Date.now() - WATCH_MS) await this.log.remove(id);
      }
    });
  }
}
