import { randomUUID } from 'node:crypto';
import { messageId } from '#core';
import { encodeFrame, type Posted } from './frame';
import { paceOf, type Limits, type Pace } from '../payloads/limits';
import type { RouteStore } from '../route-store';
import * as scripts from './scripts';

/** Under steady traffic, how long an intake stays open for more messages. */
const LINGER_MS = 80;

/** What one request brings. Its messages get consecutive ids. */
export interface Offer {
  messages: readonly Posted[];
  /** Of their bodies. */
  bytes: number;
  /** Hashes of the Idempotency-Key and of the body. */
  key?: string;
  digest?: string;
}

/** How a reply route treats a group of requests. */
export interface RequestTerms {
  /** A public route makes tickets from it, for the answers that are kept: those not waited for, or with a key. */
  secret: string;
  /** Absent for callers that do not wait. */
  wait?: { timeoutMs: number; most: number; pace: Pace; perCall: number };
}

export interface Room {
  limit: 'backlog' | 'memory' | 'rate' | 'waiting' | 'pace';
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
  | { room: Room };

/** Stores groups of HTTP messages for one route, one group at a time. */
export class Acceptor {
  private readonly writer = randomUUID();
  private call = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly source: string,
    private readonly reply?: RequestTerms,
  ) {}

  /** The messages are on disk when this resolves with their ids. If `signal` ends the wait, they may or may not be. */
  async accept(offers: readonly Offer[], bytes: number, signal: AbortSignal): Promise<Acceptance> {
    const limits: Limits = this.store.limits();
    const messages: Posted[] = [];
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
    const input = {
      writer: this.writer,
      call: ++this.call,
      source: this.source,
      count: messages.length,
      bytes,
      lastBytes: offers.at(-1)?.bytes ?? 0,
      limits,
      paces: this.store.destinations.map(paceOf),
      lingerMs: this.reply ? 0 : LINGER_MS,
      keys,
      names,
      reply: this.reply,
    };
    const attach = [encodeFrame(messages, bytes)];
    const reply = await this.store.space.run(scripts.accept, input, { attach, durable: true, signal });
    if (!('intake' in reply)) return reply;
    return { idOf: (at) => messageId(this.store.route.name, reply.intake, reply.first + (firsts[at] as number)) };
  }
}
