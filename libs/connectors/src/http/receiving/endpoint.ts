import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { messageId, parseId, type ParsedId } from '#core';
import {
  basicGuard,
  HttpProblem,
  localGuard,
  problemOf,
  refuse,
  respond,
  respondNoContent,
  tokenGuard,
  type Guard,
} from '#http';
import type { Endpoint, Listener, PushContext } from '../../pushing/listener';
import type { Appended, IntakeLimit, Partition, PushedMessage } from '../../pushing/partition';
import { BodyReader } from './body';
import { mayHaveParts, uploadsOf } from './multipart';
import { offerOf } from './offer';
import { NO_REPLY, prefersAsync, ReplyHandler } from './reply-handler';
import { NOT_FOUND, PARTITION, PATH_PREFIX, type HttpSource } from './settings';
import { Signature } from './signature';

const LIMITS: Record<IntakeLimit, string> = {
  backlog: "The route's backlog is full.",
  memory: 'The route has used its share of the store.',
  rate: "The route's rate is used up.",
  waiting: 'As many requests as the route allows are waiting for an answer.',
  pace: "The receiver's rate leaves no chance of an answer before the timeout.",
};
const OTHER_BODY = new HttpProblem(422, 'This Idempotency-Key was first used with another body.');
const ONLY_POST = new HttpProblem(405, 'Send messages with POST.', {}, { allow: 'POST' });
const UNKNOWN = new HttpProblem(404, NOT_FOUND);

/** Under overload, the requests of one write share their refusal, and so the cost of making its answer. */
const refusals = new WeakMap<Appended, HttpProblem>();

function refusalOf(appended: Appended): HttpProblem {
  if (appended.outcome !== 'no room') return OTHER_BODY;
  const headers = { 'retry-after': Math.max(1, Math.ceil(appended.waitMs / 1000)) };
  const problem =
    refusals.get(appended) ?? new HttpProblem(429, `${LIMITS[appended.limit]} Nothing was stored.`, {}, headers);
  refusals.set(appended, problem);
  return problem;
}

function withoutCredentials(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  if (!headers.authorization && !headers.cookie && !headers['proxy-authorization']) return headers;
  const { authorization, cookie, 'proxy-authorization': proxy, ...rest } = headers;
  return rest;
}

function acknowledge(response: ServerResponse, id: string, files: PushedMessage[] | undefined): void {
  if (!files) return respond(response, 202, `{"id":"${id}"}`);
  const { route, stamp, place } = parseId(id) as ParsedId;
  respond(response, 202, JSON.stringify({ id, ids: files.map((_, at) => messageId(route, stamp, place + at)) }));
}

function sendFixedAnswer(response: ServerResponse, id: string, answer: NonNullable<HttpSource['answer']>): void {
  const headers = { 'millrace-id': id, 'millrace-state': 'accepted' };
  if (answer.status === 204) respondNoContent(response, headers);
  else respond(response, answer.status, answer.body, { ...headers, 'content-type': answer.contentType });
}

function guardOf(source: HttpSource, route: string): Guard | undefined {
  const { token, basic, hmac } = source;
  const bearer = token === undefined ? undefined : tokenGuard(token, "the route's token");
  if (basic) return basicGuard(basic, route, bearer);
  return bearer ?? (hmac || source.public ? undefined : localGuard());
}

/** `/in/<route>`. */
export class HttpEndpoint implements Listener, Endpoint {
  readonly endpoints = [this];
  readonly path: string;
  private readonly guard?: Guard;
  private readonly signature?: Signature;
  private readonly answer: HttpSource['answer'];
  private readonly bodies: BodyReader;
  private readonly replies?: ReplyHandler;
  /** For the requests that are answered as soon as they are stored. */
  private readonly partition: Partition;

  constructor(
    source: HttpSource,
    private readonly context: PushContext,
  ) {
    const { name, replies } = context.route;
    this.path = PATH_PREFIX + name;
    this.guard = guardOf(source, name);
    this.signature = source.hmac && new Signature(source.hmac);
    this.answer = source.answer;
    this.bodies = new BodyReader(source.maxBytes);
    this.replies = replies && new ReplyHandler(source, replies, context);
    this.partition = this.replies?.notWaiting ?? context.partition({ name: PARTITION });
  }

  async start(): Promise<void> {
    await this.replies?.start();
  }

  async close(shutdown?: AbortSignal): Promise<void> {
    await this.replies?.close(shutdown);
  }

  handle(request: IncomingMessage, response: ServerResponse, below: string): void {
    const [, id, query] = (below && /^\/([^?]+)\??(.*)$/.exec(below)) || [];
    const objection = this.objection(request, id ? 'GET' : 'POST');
    if (objection) return this.fail(response, objection);
    if (!id) return this.receive(request, response);
    if (!this.replies) return refuse(response, NO_REPLY);
    const ticket = new URLSearchParams(query).get('ticket') ?? '';
    this.replies.sendKept(response, id, ticket).catch((error: unknown) => this.fail(response, error));
  }

  private objection(request: IncomingMessage, method: string): Error | undefined {
    if (request.method !== method) return method === 'POST' ? ONLY_POST : UNKNOWN;
    const signature = method === 'POST' ? this.signature : undefined;
    return (
      this.guard?.(request.headers) ??
      signature?.objection(request.headers) ??
      this.bodies.objection(request) ??
      this.context.unavailable()
    );
  }

  private receive(request: IncomingMessage, response: ServerResponse): void {
    if (request.headers.expect !== undefined) response.writeContinue();
    const { signature } = this;
    const take = (body: Buffer | HttpProblem): void => {
      if (body instanceof HttpProblem) return refuse(response, body);
      const headers = withoutCredentials(signature ? signature.removeFrom(request.headers) : request.headers);
      if (!mayHaveParts(headers)) return this.store(body, headers, undefined, response);
      uploadsOf(body, headers, this.context.route).then(
        (files) => this.store(body, headers, files, response),
        (error: unknown) => this.fail(response, error),
      );
    };
    if (!signature) return this.bodies.read(request, response, take);
    this.bodies.readVerified(request, response, (received) => signature.verify(request.headers, received), take);
  }

  private store(
    body: Buffer,
    headers: IncomingHttpHeaders,
    files: PushedMessage[] | undefined,
    response: ServerResponse,
  ): void {
    const { replies } = this;
    const offer = offerOf(body, headers, files);
    const waits = replies && !prefersAsync(headers);
    const answer = (appended: Appended): void => {
      if (appended.outcome !== 'stored') return refuse(response, refusalOf(appended));
      if (this.answer) return sendFixedAnswer(response, appended.id, this.answer);
      if (!replies) return acknowledge(response, appended.id, files);
      if (!waits) return replies.sendLocation(response, appended.id, appended.isRepeat);
      this.bodies.allowance.release(response);
      replies.awaitReply(response, offer, appended.id, appended.isRepeat);
    };
    (waits ? replies.waiting : this.partition)
      .append(offer)
      .then(answer, (error: unknown) => this.fail(response, error));
  }

  private fail(response: ServerResponse, error: unknown): void {
    refuse(response, problemOf(error, this.context.log));
  }
}
