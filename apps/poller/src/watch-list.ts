import { mailboxTraits, WATCH_MS } from '#connectors';
import { Mutex, steadyNow } from '#core';
import { claimIdOf, WatchLog, type Inbox, type Mailboxes, type RouteStore, type TakenFile, type Watch } from '#store';
import { GrowthWatch } from './growth-watch';

/** How soon this process hears of the files that another poller has put away. */
const CATCH_UP_EVERY_MS = 5000;

/** Keeps a `GrowthWatch` for each of a route's mailboxes up to date with the store. */
export class WatchList {
  private readonly log: WatchLog;
  private readonly watches = new Map<Inbox, GrowthWatch>();
  private readonly mutex = new Mutex();
  private catchUpAtMs = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly mailboxes: Mailboxes,
  ) {
    this.log = new WatchLog(store.routeKeys);
  }

  expectNews(): void {
    this.catchUpAtMs = 0;
  }

  /** As the store has it now. Gives nothing for a mailbox that the route no longer has. */
  async current({ line, source }: Inbox): Promise<GrowthWatch | undefined> {
    await this.catchUp();
    const inbox = await this.mailboxes.onLine(line, source.name);
    return inbox && this.watches.get(inbox);
  }

  /** The files that have grown since they were put away. Unless it is `thorough`, it examines a part of them. */
  async grownIn(inbox: Inbox, thorough: boolean): Promise<TakenFile[]> {
    if (!inbox.mailbox.files) return [];
    if (steadyNow() >= this.catchUpAtMs) await this.catchUp();
    else await this.mutex.run(() => Promise.resolve());
    return this.watches.get(inbox)?.grown(thorough) ?? [];
  }

  /** Removes the files that were kept in a hidden folder for a watch that the store no longer has. */
  async removeUnwatched({ source, mailbox: { files } }: Inbox): Promise<void> {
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

  private async end(id: string, { intake, files }: Watch, { mailbox }: Inbox): Promise<void> {
    await this.log.remove(id);
    const claimId = claimIdOf(this.store.route.name, intake);
    if (files.some(({ at }) => at?.includes(claimId))) await mailbox.files?.removeRetained(claimId);
  }

  private catchUp(): Promise<void> {
    this.catchUpAtMs = steadyNow() + CATCH_UP_EVERY_MS;
    return this.mutex.run(async () => {
      for await (const { id, atMs, watch } of this.log.news()) {
        const inbox = await this.mailboxes.onLine(watch.line, watch.source);
        if (inbox?.mailbox.files) {
          const growth =
            this.watches.get(inbox) ?? new GrowthWatch(inbox.mailbox.files, !!mailboxTraits(inbox.source).isLocal);
          this.watches.set(inbox, growth);
          growth.add(watch, atMs, () => this.end(id, watch, inbox));
        } else if (watch.done && atMs < Date.now() - WATCH_MS) await this.log.remove(id);
      }
    });
  }
}
