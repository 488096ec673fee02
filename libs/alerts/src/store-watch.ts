import type { Channel } from '#config';
import { steadyNow } from '#core';
import type { Store } from '#store';
import type { Alert } from './alert';
import type { Dispatcher } from './dispatcher';
import { emptyChannelState, fillOutbox, forgetOld, noteSightings } from './channel-state';
import { routesOf } from './sightings';

/** Longer than a failover or a restart of the store takes. */
const AWAY_MS = 15_000;
/** For a process that has never reached the store, which may only be starting too. */
const AT_START_MS = 60_000;
const BETWEEN_PEERS_MS = 30 * 60_000;
const RANK_WAIT_MS = 1000;

/**
 * Tells one channel that the store is away, from this process's memory. Processes cannot then agree on who tells, so they
 * go by the ranks that they had: the oldest tells first, and each of the others only much later, in case it has died too.
 */
export class StoreWatch {
  /** Unknown until the store has been reached. */
  private rank?: number;
  private readonly channelState = emptyChannelState();
  private awaySinceMs?: number;
  private failures = 0;
  private retryAtMs = 0;

  constructor(
    private readonly name: string,
    private readonly channel: Channel,
    private readonly store: Store,
    private readonly dispatcher: Dispatcher,
  ) {}

  async pass(): Promise<void> {
    const { channelState, dispatcher, store } = this;
    if (store.ready) await this.learnRank();
    const nowMs = steadyNow();
    this.awaySinceMs = store.connection.ready ? undefined : (this.awaySinceMs ?? nowMs);
    noteSightings(channelState, [{ begun: [], current: this.alerts(nowMs) }], nowMs);
    forgetOld(channelState, new Set(), () => true, nowMs);
    fillOutbox(channelState, nowMs);

    const [notice] = channelState.outbox;
    if (!notice || nowMs < this.retryAtMs) return;
    const failure = await dispatcher.attempt(this.name, notice);
    const isRetried = failure && !failure.details.isFinal;
    this.failures = isRetried ? this.failures + 1 : 0;
    if (!isRetried) return void channelState.outbox.shift();
    notice.recipients = failure.details.recipients ?? notice.recipients;
    this.retryAtMs = nowMs + dispatcher.retryMs(this.failures, failure);
  }

  private async learnRank(): Promise<void> {
    const { processes } = this.store;
    const list = await processes.list(AbortSignal.timeout(RANK_WAIT_MS)).catch(() => undefined);
    const names = routesOf(this.channel, this.store).map(({ route }) => route.name);
    const peers = list?.processes.filter(
      ({ isLive, once, routes }) => isLive && !once && names.some((name) => routes.has(name)),
    );
    const rank = peers?.findIndex(({ id }) => id === processes.id) ?? -1;
    if (rank >= 0) this.rank = rank;
  }

  private alerts(nowMs: number): Alert[] {
    const { awaySinceMs, rank } = this;
    const afterMs = rank === undefined ? AT_START_MS : AWAY_MS + rank * BETWEEN_PEERS_MS;
    if (awaySinceMs === undefined || nowMs < awaySinceMs + afterMs) return [];
    return [
      {
        id: 'store',
        kind: 'problem',
        label: 'Store away',
        what: 'The store cannot be reached, so nothing is taken in or delivered',
        cause: this.store.connection.diskIsFull ? 'Its disk is full' : undefined,
        since: new Date(awaySinceMs).toISOString(),
      },
    ];
  }
}
