import { randomUUID } from 'node:crypto';
import { messageId } from '#core';
import { encodeFrame, type Posted } from './frame';
import { paceOf, type Limits, type Pace } from './limits';
import type { RouteStore } from './route-store';

/** Under steady traffic, how long an intake stays open for more messages. */
const LINGER_MS = 80;

export interface Offer extends Posted {
  /** Hashes of the Idempotency-Key and of the body. */
  key?: string;
  digest?: string;
}

/** How a reply route treats a group of requests. */
export interface RequestTerms {
  /** A public route makes tickets from it, for the answers that are kept: those not waited for, or with a key. */
  secret: string;
  /** The reply destination has no `batch`. */
  each: boolean;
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
    const keys: { at: number; key: string; digest?: string }[] = [];
    offers.forEach(({ key, digest }, at) => key && keys.push({ at, key, digest }));
    const input = {
      writer: this.writer,
      call: ++this.call,
      source: this.source,
      count: offers.length,
      bytes,
      lastBytes: offers.at(-1)?.body.length,
      limits,
      paces: this.store.route.to.map(paceOf),
      lingerMs: this.reply ? 0 : LINGER_MS,
      keys,
      reply: this.reply,
    };
    const attach = [encodeFrame(offers, bytes)];
    type Reply = Exclude<Acceptance, { idOf: unknown }> | { intake: string; first: number; jobs: number };
    const reply = await this.store.space.run<Reply>('accept', input, { attach, durable: true, signal });
    if (!('intake' in reply)) return reply;
    this.store.jobs.add('split', reply.jobs);
    return { idOf: (at) => messageId(this.store.route.name, reply.intake, reply.first + at) };
  }
}
