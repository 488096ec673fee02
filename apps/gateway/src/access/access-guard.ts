import { Inject, Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { LOCAL_CALLER, requiresSignIn, tokenLookup, type Caller, type Config } from '#config';
import { derived, MiB } from '#core';
import { HttpProblem, localGuard, problemOf, tokenNeeded } from '#http';
import { CONFIG, LOG, sendProblem, type Log } from '#runtime';
import { admit, callerOf, hasBegunAction, isRead } from './caller';
import { BrowserSessions } from './sessions';

/** The default `maxBytes` of a message, as base64. */
const CORRECTION_BYTES = 28 * MiB;
const SESSION = '/api/session';
/** Health, the console's files, and signing in and out. Metrics have their own guard, as every role serves them. */
const OPEN_CALLS = new Set([
  ...['/healthz', '/readyz', '/metrics', '/', '/assets/:name', '/auth/methods', '/auth/callback'].map(
    (url) => `GET ${url}`,
  ),
  ...['POST /auth/start', 'POST /auth/finish', `DELETE ${SESSION}`],
]);

/** This goes by the route that Fastify has matched, so no spelling of a path reaches a guarded handler unseen. */
function isOpen(request: FastifyRequest): boolean {
  return OPEN_CALLS.has(`${isRead(request) ? 'GET' : request.method} ${request.routeOptions.url}`);
}

function isAction(request: FastifyRequest): boolean {
  return !isRead(request) && !isOpen(request) && request.routeOptions.url !== SESSION;
}

/** Stands before every request that Fastify gets. It finds the caller, and lets only an operator do more than read. */
@Injectable()
export class AccessGuard {
  private readonly identifier: () => (request: FastifyRequest) => Promise<Caller> | Caller;

  constructor(
    sessions: BrowserSessions,
    @Inject(CONFIG) config: Config,
    @Inject(LOG) log: Log,
    { httpAdapter }: HttpAdapterHost,
  ) {
    this.identifier = derived(
      () => config.server,
      (server) => (requiresSignIn(server) ? signedInCaller(server, sessions) : localCaller()),
    );
    // Hooks for routes must be there before Nest adds the routes, which it does before any lifecycle hook.
    httpAdapter
      ?.getInstance<FastifyInstance>()
      .addHook('onRoute', (route) => {
        if (route.url.endsWith('/correct')) route.bodyLimit = CORRECTION_BYTES;
      })
      .addHook('onRequest', (request, reply, done) => {
        this.check(request).then(
          () => {
            if (/^\/(api|auth)\//.test(request.routeOptions.url ?? '')) prepare(request, reply);
            done();
          },
          (error: unknown) => sendProblem(reply, problemOf(error, log)),
        );
      })
      .addHook('onSend', (request, { statusCode }, payload, done) => {
        done(null, statusCode === 503 && hasBegunAction(request) ? unconfirmed(payload as string) : payload);
      })
      .addHook('onResponse', (request, { statusCode }, done) => {
        if (statusCode < 300 && isAction(request))
          log.info({ actor: callerOf(request).name, call: `${request.method} ${request.url}` }, 'A user has acted');
        done();
      });
  }

  private async check(request: FastifyRequest): Promise<void> {
    if (isOpen(request)) return;
    const caller = await this.identifier()(request);
    if (isAction(request) && caller.role !== 'operator')
      throw new HttpProblem(403, `${caller.name} is a viewer, and only an operator can change anything.`);
    admit(request, caller);
  }
}

/** A plain "try again" would say that nothing was done. */
function unconfirmed(problemText: string): string {
  const problem = JSON.parse(problemText) as { detail: string };
  const detail = `${problem.detail} This may have been done, or done in part: see the route's events first.`;
  return JSON.stringify({ ...problem, detail });
}

function signedInCaller(server: Config['server'], sessions: BrowserSessions) {
  const byToken = tokenLookup(server);
  const refusal = tokenNeeded((server.users ?? server.oidc) ? 'a token of server.users' : 'server.token');
  return async (request: FastifyRequest): Promise<Caller> => {
    const { headers } = request;
    const caller = byToken(headers.authorization) ?? (await sessions.callerOf(headers, isRead(request)));
    if (!caller) throw refusal;
    return caller;
  };
}

function localCaller() {
  const guard = localGuard();
  return ({ headers }: FastifyRequest): Caller => {
    const refusal = guard(headers);
    if (refusal) throw refusal;
    return LOCAL_CALLER;
  };
}

/** A body is JSON whatever its stated type, as `curl -d` states another, and an empty one is none. */
function prepare({ raw: { headers } }: FastifyRequest, reply: FastifyReply): void {
  if (Number(headers['content-length']) > 0 || headers['transfer-encoding'])
    headers['content-type'] = 'application/json';
  else delete headers['content-type'];
  void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
}
