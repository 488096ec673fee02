import { createHmac, randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { HttpSource } from '#config';
import { parseId, shortHash } from '#core';
import { HttpProblem, storeAway, type Runtime } from '#runtime';
import { Acceptor, paceOf, replyDestination, Requests, type RequestTerms, type RouteStore } from '#store';
import { localGuard, secretMatcher, tokenGuard, type Guard } from '../access';
import { BodyReader, releaseBody } from './body';
import { Door, STORE_WAIT_MS, type Caller } from './door';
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

class Post implements Caller {
  readonly key?: string;
  readonly digest?: string;

  constructor(
    readonly body: Buffer,
    readonly headers: IncomingHttpHeaders,
    readonly response: ServerResponse,
    private readonly onAccepted: (post: Post, id: string, repeat: boolean) => void,
  ) {
    const key = headers['idempotency-key'];
    if (!key) return;
    this.key = shortHash(String(key), 22);
    this.digest = shortHash(body, 22);
  }

  accepted(id: string, repeat: boolean): void {
    this.onAccepted(this, id, repeat);
  }

  refused(problem: HttpProblem): void {
    refuse(this.response, problem);
  }
}

function acknowledge({ response }: Post, id: string): void {
  respond(response, 202, `{"id":"${id}"}`);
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
    runtime: Runtime,
  ) {
    const { route } = store;
    if (source.token) this.guard = tokenGuard(source.token, "the route's token");
    else if (!source.public) this.guard = localGuard();
    this.bodies = new BodyReader(source.maxBytes);
    const door = (terms?: RequestTerms) => new Door(new Acceptor(store, source.name, terms), runtime, !!terms?.wait);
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
    const terms = { each: !batch, secret: this.secret };
    this.door = door(terms);
    this.reply = { requests, room: new WaitingRoom(requests), door: door({ ...terms, wait }), timeoutMs };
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
      if (!this.reply) return this.door.admit(new Post(body, headers, response, acknowledge));
      if (/\brespond-async\b/i.test(String(headers.prefer)))
        this.door.admit(new Post(body, headers, response, this.sendOff));
      else this.reply.door.admit(new Post(body, headers, response, this.keepWaiting));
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

  private get needsTicket(): boolean {
    return this.source.public && !this.source.token;
  }

  private readonly keepWaiting = ({ response, key }: Post, id: string, repeat: boolean): void => {
    releaseBody(response);
    this.reply?.room.wait(id, { response, deadlineMs: Date.now() + this.reply.timeoutMs, owns: !repeat, kept: !!key });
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
