import { randomUUID } from 'node:crypto';
import type { Route } from '#config';
import type { IntakeLimit, Offer, PushedMessage, ReplyOptions } from '#connectors';
import { messageId } from '#core';
import { paceOf, replyDestination, type Limits, type Pace } from '../payloads/limits';
import type { RouteStore } from '../route-store';
import { encodeFrame } from './frame';
import * as scripts from './scripts';

/** Under steady traffic, how long an intake stays open for more messages. */
const LINGER_MS = 80;

/** How a reply route treats a group of requests. */
export interface ReplySettings {
  secret: string;
  /** Absent for callers that do not wait. */
  wait?: { timeoutMs: number; most: number; pace: Pace; perCall: number };
}

export interface Room {
  limit: IntakeLimit;
  messages: number;
  bytes: number;
  /** Asking again sooner than this is in vain. */
  waitMs: number;
}

/** `at` is the place of an offer, and an id is that of its first message. */
export type Acceptance =
  | { idOf(at: number): string }
  /** Nothing was stored, because these repeat an Idempotency-Key. */
  | { known: { at: number; id: string; digest: string }[] }
  /** Nothing was stored, because not all of them fit. */
  | { room: Room }
  | { cursorMoved: true };

export interface PartitionSettings {
  /** The line that its intakes stand in. */
  line: string;
  source: string;
  reply?: ReplyOptions;
}

function replySettingsOf(route: Route, { secret, countWaiting }: ReplyOptions): ReplySettings {
  const destination = replyDestination(route);
  if (!countWaiting || !route.reply || !destination) return { secret };
  const { timeout: timeoutMs, maxWaiting: most } = route.reply;
  const { batch } = destination;
  const perCall = batch && !batch.message ? (batch.count ?? most) : 1;
  return { secret, wait: { timeoutMs, most, pace: paceOf(destination), perCall } };
}

/** Writes groups of offers to one partition, one group at a time. */
export class GroupWriter {
  private readonly writer = randomUUID();
  private readonly reply?: ReplySettings;
  private call = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly partition: PartitionSettings,
  ) {
    this.reply = partition.reply && replySettingsOf(store.route, partition.reply);
  }

  async readCursor(signal: AbortSignal): Promise<string | undefined> {
    const text = await this.store.routeKeys.command<string | null>('hget', 'cursors', [this.partition.line], {
      signal,
    });
    return text === null ? undefined : (JSON.parse(text) as string);
  }

  /** The messages are on disk when this resolves with their ids. If `signal` ends the wait, they may or may not be. */
  async write(offers: readonly Offer[], bytes: number, signal: AbortSignal): Promise<Acceptance> {
    const limits: Limits = this.store.limits();
    const messages: PushedMessage[] = [];
    const keys: scripts.AcceptInput['keys'] = [];
    const names: scripts.AcceptInput['names'] = [];
    const firsts = offers.map(({ messages: own, key, digest }, at) => {
      const first = messages.length;
      if (key) keys.push({ at, first, key, digest });
      for (const message of own) {
        if (message.name) names.push({ at: messages.length, name: message.name });
        messages.push(message);
      }
      return first;
    });
    const [first, last] = [offers[0]?.cursor, offers.at(-1)?.cursor];
    const input = {
      writer: this.writer,
      call: ++this.call,
      line: this.partition.line,
      source: this.partition.source,
      count: messages.length,
      bytes,
      lastBytes: offers.at(-1)?.bytes ?? 0,
      limits,
      paces: this.store.destinations.map(paceOf),
      lingerMs: this.reply ? 0 : LINGER_MS,
      keys,
      names,
      reply: this.reply,
      cursor: first && last && { from: JSON.stringify(first.from), to: JSON.stringify(last.to) },
    };
    const attach = [encodeFrame(messages, bytes)];
    const reply = await this.store.routeKeys.run(scripts.accept, input, { attach, durable: true, signal });
    if (!('intake' in reply)) return reply;
    return { idOf: (at) => messageId(this.store.route.name, reply.intake, reply.first + (firsts[at] as number)) };
  }
}
