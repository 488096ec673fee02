import { createHmac, randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { parseId, steadyNow } from '#core';
import { HttpProblem, refuse, respond, secretMatcher, storeAway } from '#http';
import type { PushContext } from '../../pushing/listener';
import type { Offer, Partition } from '../../pushing/partition';
import type { Replies } from '../../pushing/replies';
import { PendingReplies, sendAnswer } from './pending-replies';
import { PARTITION, PATH_PREFIX, type HttpSource } from './settings';

/** How long callers who wait for a reply are given at shutdown. */
const GRACE_MS = 10_000;
const STORE_WAIT_MS = 5000;

export const NO_REPLY = new HttpProblem(
  404,
  'No reply is kept under this id. Replies are kept for 24 hours, at the Location that the 202 gave.',
);

/** Ids can be guessed, so where a GET carries no credentials, a reply is fetched with a ticket. */
function ticketOf(secret: string, id: string): string {
  return createHmac('sha256', secret).update(id).digest('base64url').slice(0, 22);
}

export function prefersAsync({ prefer }: IncomingHttpHeaders): boolean {
  return /\brespond-async\b/i.test(String(prefer));
}

/** Answers the callers of a reply route: with the reply, or with the address at which they can fetch it. */
export class ReplyHandler {
  /** For callers who wait, and for those who have sent `Prefer: respond-async`. */
  readonly waiting: Partition;
  readonly notWaiting: Partition;
  private readonly pending: PendingReplies;
  private readonly secret = randomUUID();
  private readonly route: string;
  private readonly needsTicket: boolean;

  constructor(
    source: HttpSource,
    private readonly replies: Replies,
    context: PushContext,
  ) {
    const { secret } = this;
    this.route = context.route.name;
    this.needsTicket = !source.token && !source.basic && (source.public || source.hmac !== undefined);
    this.pending = new PendingReplies(replies);
    this.notWaiting = context.partition({ name: PARTITION, reply: { secret } });
    this.waiting = context.partition({ name: PARTITION, reply: { secret, countWaiting: () => this.pending.size } });
  }

  start(): Promise<void> {
    return this.pending.listen();
  }

  close(shutdown?: AbortSignal): Promise<void> {
    return this.pending.close(GRACE_MS, shutdown);
  }

  /** For a request that has been stored. */
  awaitReply(response: ServerResponse, { key }: Offer, id: string, isRepeat: boolean): void {
    this.pending.wait(id, { response, deadlineMs: steadyNow() + this.replies.timeoutMs, owns: !isRepeat, kept: !!key });
  }

  /** For a request that has been stored, and whose caller does not wait. */
  sendLocation(response: ServerResponse, id: string, isRepeat: boolean): void {
    const send = (secret?: string) => {
      const query = secret ? `?ticket=${ticketOf(secret, id)}` : '';
      const location = `${PATH_PREFIX}${this.route}/${id}${query}`;
      respond(response, 202, JSON.stringify({ id, location }), { location, 'preference-applied': 'respond-async' });
    };
    if (!this.needsTicket) return send();
    if (!isRepeat) return send(this.secret);
    // A repeat may have been stored through another gateway, whose secret is then the one that counts.
    this.replies.read(id, AbortSignal.timeout(STORE_WAIT_MS)).then(
      (state) => send(state?.keep),
      () => refuse(response, storeAway()),
    );
  }

  /** `GET /in/<route>/<id>`: the reply to a request that was made with `Prefer: respond-async` or an Idempotency-Key. */
  async sendKept(response: ServerResponse, id: string, ticket: string): Promise<void> {
    const isOurs = parseId(id)?.route === this.route;
    const state = isOurs ? await this.replies.read(id, AbortSignal.timeout(STORE_WAIT_MS)) : undefined;
    const { keep, answer, cancelled } = state ?? {};
    if (!keep || (this.needsTicket && !secretMatcher(ticketOf(keep, id))(ticket))) throw NO_REPLY;
    if (answer !== undefined) sendAnswer(response, id, answer);
    else if (cancelled)
      throw new HttpProblem(410, 'The request timed out and was not sent.', { id, state: 'cancelled' });
    else respond(response, 202, JSON.stringify({ id, state: 'pending' }), { 'retry-after': 1 });
  }
}
