import { setTimeout as sleep } from 'node:timers/promises';
import { covers, withReplaced, type Channel, type Config } from '#config';
import { shortHash, sleepUnlessAborted, type Log } from '#core';
import type { AlertQueue, AlertRecords, Store } from '#store';
import type { Alert } from './alert';
import { Dispatcher } from './dispatcher';
import { emptyChannelState, fillOutbox, forgetOld, noteSightings, type ChannelState } from './channel-state';
import { routesOf, Sightings, takes } from './sightings';
import { StoreWatch } from './store-watch';

const TICK_MS = 2000;
/** A look reads the status of every route, so the more there are, the longer the pause after it. */
const PAUSE_PER_ROUTE_MS = 50;
const CLOSE_WAIT_MS = 2000;
/** How `run --once` waits for its alerts to go. */
const LAST = { attempts: 3, pauseMs: 300, waitMs: 12_000 };

export interface NotifierOptions {
  config: Config;
  store: Store;
  /** False for `run --once`. */
  isServer: boolean;
  /** Where this process serves the console, if it does. */
  ownUrl?: string;
  log: Log;
}

/** Tells the channels under `notify` of troubles. Every process has one, whatever its roles, and they take turns to look. */
export class Notifier {
  private readonly channels: Map<string, Channel>;
  private readonly records: AlertRecords;
  private readonly dispatcher: Dispatcher;
  private readonly stopper = new AbortController();
  private queue?: AlertQueue;

  /** A server's starts to watch the store at once, since that may never be reached. */
  constructor(private readonly options: NotifierOptions) {
    const { config, store, isServer, log } = options;
    this.channels = new Map(Object.entries(config.notify).filter(([, one]) => routesOf(one, store).length > 0));
    const routes = store.routes.map(({ route }) => route.name);
    this.records = store.alertRecords(shortHash(JSON.stringify([routes, [...this.channels.keys()]]), 12));
    this.dispatcher = new Dispatcher(this.channels, this.records, log);
    this.dispatcher.consoleUrl = config.server.url;
    const watching = [...this.channels].filter(([, { on }]) => isServer && (on?.includes('problem') ?? true));
    const watches = watching.map(([name, channel]) => new StoreWatch(name, channel, store, this.dispatcher));
    for (const watch of watches) void this.repeat(() => watch.pass());
  }

  /** Call it once the store is open and before any work starts, so that a new channel misses none of that work's troubles. */
  async start(): Promise<void> {
    if (this.channels.size === 0 || this.stopper.signal.aborted) return;
    const turn = this.takeTurn();
    const queue = (this.queue = this.records.openQueue(this.channels.size, this.dispatcher));
    await this.reporting(async () => {
      await this.look((await turn).now);
      // A channel's settings may just have been mended.
      await queue.hurry();
    });
    void this.repeat(async () => {
      const { hasTurn, now } = await this.takeTurn();
      if (hasTurn) await this.look(now);
    });
  }

  /** Sends all that there is to tell, for a process that is about to exit. What a channel does not take stays stored. */
  async conclude(): Promise<void> {
    const { queue, dispatcher } = this;
    if (!queue) return;
    dispatcher.failures.clear();
    for (const endMs = performance.now() + LAST.waitMs; performance.now() < endMs; await sleep(LAST.pauseMs)) {
      const waiting = await this.look((await this.takeTurn()).now, true);
      if (waiting.every((channel) => (dispatcher.failures.get(channel) ?? 0) >= LAST.attempts)) return;
      await queue.hurry();
    }
  }

  async stop(): Promise<void> {
    this.stopper.abort();
    const closed = this.queue?.close().catch(() => undefined);
    await Promise.race([closed, sleep(CLOSE_WAIT_MS, undefined, { ref: false })]);
  }

  private async repeat(pass: () => Promise<void>): Promise<void> {
    const { signal } = this.stopper;
    for (;;) {
      await sleepUnlessAborted(TICK_MS, signal);
      if (signal.aborted) return;
      await this.reporting(pass);
    }
  }

  /** Nothing that goes wrong with alerts may stop a process. */
  private async reporting(pass: () => Promise<void>): Promise<void> {
    try {
      await pass();
    } catch (error) {
      if (!this.stopper.signal.aborted) this.options.log.error({ err: error }, 'Could not look for alerts');
    }
  }

  private async takeTurn() {
    const { config, store, ownUrl } = this.options;
    const everyMs = Math.max(TICK_MS, store.routes.length * PAUSE_PER_ROUTE_MS) - 100;
    const turn = await this.records.takeTurn(everyMs, config.server.url ? undefined : ownUrl);
    this.dispatcher.consoleUrl = config.server.url ?? turn.consoleUrl;
    return turn;
  }

  /** Gives the channels that have messages to send. */
  private async look(nowMs: number, isLast = false): Promise<string[]> {
    const { config, store } = this.options;
    const sightings = new Sightings(store, nowMs);
    // Each is read before any route, so that a look which another has overtaken stores nothing.
    const read = [...this.channels].map(async ([name, channel]) => {
      return { name, channel, record: await this.records.read<ChannelState>(name) };
    });
    const waiting: string[] = [];
    for (const { name, channel, record } of await Promise.all(read)) {
      const channelState = record.value ?? emptyChannelState();
      const routes = withReplaced(config.routes).filter((route) => covers(channel, route));
      forgetOld(channelState, new Set(routes.map((route) => route.name)), (alert) => takes(channel, alert), nowMs);
      const ofRoutes = await sightings.ofRoutes(routesOf(channel, store), channelState.cursors);
      for (const { route, cursor } of ofRoutes) channelState.cursors[route] = cursor;
      const wanted = (alerts: Alert[]) => alerts.filter((alert) => takes(channel, alert));
      const found = [...ofRoutes, await sightings.ofStore()];
      noteSightings(
        channelState,
        found.map(({ route, begun, current }) => ({ route, begun: wanted(begun), current: wanted(current) })),
        nowMs,
      );
      fillOutbox(channelState, nowMs, isLast);
      const isStored = await record.replace(channelState);
      // Adding is repeated at each look, which makes up for a crash between the two steps.
      if (channelState.outbox.length > 0) await this.queue?.add(name);
      if (channelState.outbox.length > 0 || !isStored) waiting.push(name);
    }
    return waiting;
  }
}
