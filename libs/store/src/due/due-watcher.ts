import type { Due } from '#config';
import { isMailbox } from '#connectors';
import { sleepUnlessAborted, stampTimeMs, type Log } from '#core';
import type { RouteStore } from '../route-store';
import { LuaScript } from '../scripting/script';
import { swapRecord } from '../scripting/swap-record';
import { advance, type DueState } from './deadlines';

const LOOK_EVERY_MS = 5000;
const WHILE_LATE_MS = 2500;
const WHILE_CHANGING_MS = 500;
/** A longer time between two looks means that the store, or this process, was away. */
const BREAK_MS = 3 * LOOK_EVERY_MS;
/** For a poller to take the lead and list a mailbox, beyond the time that a file takes to settle. */
const FIRST_POLL_MS = 8000;
/** Pushed messages join an intake for this long after its start. */
const INTAKE_OPEN_MS = 1000;

const readArrivals = new LuaScript<
  Record<string, never>,
  { messages: number; items: number; isCounting: boolean; lastIntake?: string; due?: string; now: number }
>(__dirname, 'read-arrivals');

/** Keeps a route's record `due` up to date. Every process has one for each route, and the first to see a change stores it. */
export class DueWatcher {
  private watchedSinceMs = 0;
  private lookedAtMs = -Infinity;
  private readonly pollMs: number;
  private readonly due?: Due;

  constructor(
    private readonly store: RouteStore,
    private readonly log: Log,
  ) {
    // A route that has been replaced has its successor's settings, and takes nothing in.
    this.due = store.route.replacedBy ? undefined : store.route.due;
    const mailboxes = store.route.from.filter(isMailbox);
    this.pollMs = Math.max(0, ...mailboxes.map(({ settle }) => settle + FIRST_POLL_MS));
  }

  /**
   * Resolves after the first look, which has to come before this process takes messages: those do not belong to a
   * deadline that was met before a downtime. On a route without `due`, it only removes what an earlier setting left.
   */
  async start(stopping: AbortSignal): Promise<void> {
    const waitMs = await this.tryToLook(stopping);
    if (this.due) void this.keepLooking(waitMs, stopping);
  }

  /** Gives the time until the next look. With `isPolled`, the mailboxes are known to have been looked into. */
  async look(isPolled = false): Promise<number> {
    const { routeKeys, route } = this.store;
    const { due: text, lastIntake, now: nowMs, ...counts } = await routeKeys.run(readArrivals, {});
    if (performance.now() - this.lookedAtMs > BREAK_MS) this.watchedSinceMs = nowMs;
    this.lookedAtMs = performance.now();

    const before = text ? (JSON.parse(text) as DueState) : undefined;
    const startedMs = lastIntake ? stampTimeMs(lastIntake) : undefined;
    const latestMs = startedMs && startedMs + (this.due?.every ? INTAKE_OPEN_MS : 0);
    const watch = { sinceMs: this.watchedSinceMs, pollMs: isPolled ? 0 : this.pollMs };
    const after = this.due && advance(this.due, before, { ...counts, latestMs, nowMs }, watch);
    const isLate = Boolean(after?.lateSinceMs);
    const event = isLate === Boolean(before?.lateSinceMs) ? undefined : { kind: isLate ? 'late' : 'late-over' };
    if (!(await swapRecord(routeKeys, { key: 'due', event }, text, after))) return this.look(isPolled);

    if (event && isLate) this.log.warn({ route: route.name }, 'What was due has not come');
    else if (event) this.log.info({ route: route.name }, 'No longer late');
    if (!after || after.deadlineMs <= nowMs) return WHILE_CHANGING_MS;
    // On the same instants for every route, so that their calls share a write.
    const everyMs = counts.isCounting ? WHILE_CHANGING_MS : isLate ? WHILE_LATE_MS : LOOK_EVERY_MS;
    return Math.min(everyMs - (performance.now() % everyMs), after.deadlineMs - nowMs) + 1;
  }

  private async keepLooking(waitMs: number, stopping: AbortSignal): Promise<void> {
    for (;;) {
      await sleepUnlessAborted(waitMs, stopping);
      if (stopping.aborted) return;
      waitMs = await this.tryToLook(stopping);
    }
  }

  private tryToLook(stopping: AbortSignal): Promise<number> {
    return this.look().catch((error: unknown) => {
      if (!stopping.aborted)
        this.log.error({ err: error, route: this.store.route.name }, 'Could not check what is due');
      return LOOK_EVERY_MS;
    });
  }
}
