import { createHmac, randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { HttpSource } from '#config';
import { messageId, parseId, steadyNow, type ParsedId } from '#core';
import { HttpProblem, problemOf, storeAway, type Runtime } from '#runtime';
import { Acceptor, paceOf, replyDestination, Requests, type Posted, type RequestTerms, type RouteStore } from '#store';
import { localGuard, secretMatcher, tokenGuard, type Guard } from '../access';
import { BodyReader } from './body';
import { Door, STORE_WAIT_MS } from './door';
import { mayHaveParts, uploadsOf } from './multipart';
import { Post } from './post';
import { refuse, respond } from './respond';
import { sendAnswer, WaitingRoom } from './waiting-room';

/** How long callers who wait for a reply are given at shutdown. */
const GRACE_MS = 10_000;

function withoutCredentials(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  if (!headers.authorization && !headers.cookie && !headers['proxy-authorization']) return headers;
  const { authorization, cookie, 'proxy-authorization': proxy, ...rest } = headers;
  return rest;
}

/** Ids can be guessed, so on a route that anyone may call, a reply is fetched with a ticket. */
function ticketOf(secret: string, id: string): string {
  return createHmac('sha256', secret).update(id).digest('base64url').slice(0, 22);
}

function acknowledge({ response, isForm, messages }: Post, id: string): void {
  if (!isForm) return respond(response, 202, `{"id":"${id}"}`);
  const { route, stamp, place } = parseId(id) as ParsedId;
  respond(response, 202, JSON.stringify({ id, ids: messages.map((_, at) => messageId(route, stamp, place + at)) }));
}

/** `/in/<route>`. */
export class Entrance {
  readonly guard?: Guard;
  private readonly bodies: BodyReader;
  private readonly door: Door;
  private readonly secret = randomUUID();
  private readonly reply?: { requests: Requests; room: WaitingRoom; door: Door; timeoutMs: number };

  constructor(
    private readonly store: RouteStore,
    private readonly source: HttpSource,
    private readonly runtime: Runtime,
  ) {
    const { route } = store;
    if (source.token) this.guard = tokenGuard(source.token, "the route's token");
    else if (!source.public) this.guard = localGuard();
    this.bodies = new BodyReader(source.maxBytes);
    const door = (terms?: RequestTerms, staying?: () => number) =>
      new Door(new Acceptor(store, source.name, terms), runtime, staying);
    const destination = replyDestination(route);
    if (!route.reply || !destination) {
      this.door = door();
      return;
    }

    const { timeout: timeoutMs, maxWaiting: most } = route.reply;
    const { batch } = destination;
    const perCall = batch && !batch.message ? (batch.count ?? most) : 1;
    const requests = new Requests(store.space);
    const wait = { timeoutMs, most, pace: paceOf(destination), perCall };
    const terms = { secret: this.secret };
    this.door = door(terms);
    const room = new WaitingRoom(requests);
    this.reply = { requests, room, door: door({ ...terms, wait }, () => room.size), timeoutMs };
  }

  async open(): Promise<void> {
    await this.reply?.room.listen();
  }

  async close(): Promise<void> {
    await Promise.all([this.door.idle(), this.reply?.door.idle()]);
    await this.reply?.room.close(GRACE_MS);
  }

  objection(request: IncomingMessage): HttpProblem | undefined {
    return this.guard?.(request.headers) ?? this.bodies.objection(request);
  }

  post(request: IncomingMessage, response: ServerResponse): void {
    this.bodies.read(request, response, (body) => {
      if (body instanceof HttpProblem) return refuse(response, body);
      const headers = withoutCredentials(request.headers);
      if (!mayHaveParts(headers)) return this.admit(body, headers, undefined, response);
      uploadsOf(body, headers, this.store.route).then(
        (files) => this.admit(body, headers, files, response),
        (error: unknown) => refuse(response, problemOf(error, this.runtime.log)),
      );
    });
  }

  /** `GET /in/<route>/<id>`: the reply to a request that was made with `Prefer: respond-async` or an Idempotency-Key. */
  async fetchReply(id: string, ticket: string, response: ServerResponse): Promise<void> {
    const ours = parseId(id)?.route === this.store.route.name;
    const state = ours ? await this.reply?.requests.read(id, AbortSignal.timeout(STORE_WAIT_MS)) : undefined;
    const { keep, answer, cancelled } = state ?? {};
    if (!keep || (this.needsTicket && !secretMatcher(ticketOf(keep, id))(ticket))) {
      throw new HttpProblem(
        404,
        'No reply is kept under this id. Replies are kept for 24 hours, at the Location that the 202 gave.',
      );
    }
    if (answer !== undefined) sendAnswer(response, id, answer);
    else if (cancelled)
      throw new HttpProblem(410, 'The request timed out and was not sent.', { id, state: 'cancelled' });
    else respond(response, 202, JSON.stringify({ id, state: 'pending' }), { 'retry-after': 1 });
  }

  private admit(
    body: Buffer,
    headers: IncomingHttpHeaders,
    files: Posted[] | undefined,
    response: ServerResponse,
  ): void {
    if (!this.reply) this.door.admit(new Post(body, headers, files, response, acknowledge));
    else if (/\brespond-async\b/i.test(String(headers.prefer)))
      this.door.admit(new Post(body, headers, files, response, this.sendOff));
    else this.reply.door.admit(new Post(body, headers, files, response, this.keepWaiting));
  }

  private get needsTicket(): boolean {
    return this.source.public && !this.source.token;
  }

  private readonly keepWaiting = ({ response, key }: Post, id: string, repeat: boolean): void => {
    this.bodies.allowance.release(response);
    this.reply?.room.wait(id, { response, deadlineMs: steadyNow() + this.reply.timeoutMs, owns: !repeat, kept: !!key });
  };

  private readonly sendOff = ({ response }: Post, id: string, repeat: boolean): void => {
    const send = (secret?: string) => {
      const query = secret ? `?ticket=${ticketOf(secret, id)}` : '';
      const location = `/in/${this.store.route.name}/${id}${query}`;
      respond(response, 202, JSON.stringify({ id, location }), { location, 'preference-applied': 'respond-async' });
    };
    if (!this.needsTicket) return send();
    if (!repeat) return send(this.secret);
    // A repeat may have been stored through another gateway, whose secret is then the one that counts.
    this.reply?.requests.read(id, AbortSignal.timeout(STORE_WAIT_MS)).then(
      (state) => send(state?.keep),
      () => refuse(response, storeAway()),
    );
  };
}
