import { nextTickMs } from '#batching';
import type { Due } from '#config';

/** How long the check of a deadline waits for the items of messages that have come in time to be counted. */
const COUNTING_MS = 5 * 60_000;
/** For a cron time that does not come again. */
const NEVER_MS = Date.UTC(3000, 0);

interface Counts {
  messages: number;
  items: number;
}

/** What a route has ever taken in. */
export interface Arrivals extends Counts {
  /** Some messages are not split and assigned yet, so `items` is still growing. */
  isCounting: boolean;
  /** About when the latest message came. */
  latestMs?: number;
  nowMs: number;
}

/** The record `due` of a route. */
export interface DueState {
  /** The settings from which `deadlineMs` follows. */
  rule: string;
  deadlineMs: number;
  /** What has come toward the deadline is what the route's counters have grown by since they stood here. */
  base: Counts;
  /** Enough has come for the deadline of `by`. */
  isMet?: true;
  /** The first deadline that was missed, until enough comes. */
  lateSinceMs?: number;
}

/** Since when the store has been watched without a break, and how long it then takes to look into the mailboxes. */
export interface Watch {
  sinceMs: number;
  pollMs: number;
}

function deadlineAfter({ by, timezone = 'UTC', every = 0 }: Due, afterMs: number): number {
  return Math.min(by ? nextTickMs(by, timezone, afterMs) : afterMs + every, NEVER_MS);
}

/** What has come toward the deadline. Items without a new message are the rest of one that has been counted. */
export function receivedSince(base: Counts, { messages, items }: Counts): Counts {
  return { messages: messages - base.messages, items: messages > base.messages ? items - base.items : 0 };
}

/** Nothing is owed for the time before a rule was set. A message that has come since the last cron time counts. */
function underRule(due: Due, before: DueState | undefined, { messages, items, latestMs, nowMs }: Arrivals): DueState {
  const rule = JSON.stringify([due.by, due.timezone, due.every]);
  if (before?.rule === rule) return before;
  const deadlineMs = deadlineAfter(due, nowMs);
  if (before?.lateSinceMs) return { ...before, rule, deadlineMs };
  const hasCome = due.by && latestMs !== undefined && deadlineAfter(due, latestMs) === deadlineMs;
  return { rule, deadlineMs, base: { messages, items }, isMet: hasCome ? true : undefined };
}

function afterArrivals(due: Due, state: DueState, arrivals: Arrivals): DueState {
  const { messages, items, nowMs, latestMs = nowMs } = arrivals;
  const base = { messages, items };
  if (messages <= state.base.messages) return { ...state, base };
  if (state.isMet || receivedSince(state.base, arrivals).items < due.minItems) return state;

  const cameMs = Math.min(latestMs, nowMs);
  const deadlineMs = deadlineAfter(due, cameMs);
  if (!due.by) return { rule: state.rule, deadlineMs, base };
  if (!state.lateSinceMs && cameMs < state.deadlineMs) return { ...state, isMet: true };
  // It makes up for a deadline that has passed. It also meets the coming one, if that is the nearer.
  const isNearer = deadlineAfter(due, cameMs - (deadlineMs - cameMs)) === deadlineMs;
  return { rule: state.rule, deadlineMs, base, isMet: isNearer || undefined };
}

function afterTime(due: Due, state: DueState, arrivals: Arrivals, watch: Watch): DueState {
  const { messages, items, isCounting, nowMs } = arrivals;
  const { rule, deadlineMs, lateSinceMs } = state;
  if (nowMs < deadlineMs) return state;
  const base = { messages, items };
  if (state.isMet) return afterTime(due, { rule, deadlineMs: deadlineAfter(due, deadlineMs), base }, arrivals, watch);

  const received = receivedSince(state.base, arrivals);
  const mayLieInMailbox = deadlineMs < watch.sinceMs && nowMs < watch.sinceMs + watch.pollMs;
  const mayBeEnough = isCounting && received.messages > 0 && nowMs < Math.max(deadlineMs, watch.sinceMs) + COUNTING_MS;
  if (mayLieInMailbox || mayBeEnough) return state;
  return {
    rule,
    deadlineMs: deadlineAfter(due, nowMs),
    // Too few items can be made up until the next deadline, but those of many days do not add up.
    base: lateSinceMs && received.items > 0 ? base : state.base,
    lateSinceMs: lateSinceMs ?? deadlineMs,
  };
}

/** The state that follows from what has arrived, and from the time. */
export function advance(due: Due, before: DueState | undefined, arrivals: Arrivals, watch: Watch): DueState {
  return afterTime(due, afterArrivals(due, underRule(due, before, arrivals), arrivals), arrivals, watch);
}
