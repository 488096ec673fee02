import { Inject, Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Config } from '#config';
import { MiB } from '#core';
import { localGuard, problemOf, tokenGuard, type Guard, type HttpProblem } from '#http';
import { CONFIG, LOG, sendProblem, type Log } from '#runtime';
import { Store } from '#store';
import { BrowserSessions } from './sessions';

/** The default `maxBytes` of a message, as base64. */
const CORRECTION_BYTES = 28 * MiB;
const OPEN_ROUTES = ['/healthz', '/readyz', '/metrics', '/', '/assets/:name'];

function isRead({ method }: FastifyRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}

/**
 * Health, metrics and the console's files. This goes by the route that Fastify has matched, so no spelling of a path
 * reaches a guarded handler unseen. Anyone may end their own session.
 */
function isOpen(request: FastifyRequest): boolean {
  const { url = '' } = request.routeOptions;
  if (request.method === 'DELETE') return url === '/api/session';
  return isRead(request) && OPEN_ROUTES.includes(url);
}

/** Stands before every request that Fastify gets. */
@Injectable()
export class AccessGuard {
  /** Absent without a token. */
  readonly sessions?: BrowserSessions;
  private readonly guard: Guard;

  constructor(store: Store, @Inject(CONFIG) config: Config, @Inject(LOG) log: Log, { httpAdapter }: HttpAdapterHost) {
    const { token } = config.server;
    if (token) this.sessions = new BrowserSessions(token, store.connection, config.store.prefix);
    this.guard = token ? tokenGuard(token, 'server.token') : localGuard();
    // Hooks for routes must be there before Nest adds the routes, which it does before any lifecycle hook.
    httpAdapter
      ?.getInstance<FastifyInstance>()
      .addHook('onRoute', (route) => {
        if (route.url.endsWith('/correct')) route.bodyLimit = CORRECTION_BYTES;
      })
      .addHook('onRequest', (request, reply, done) => {
        void this.objection(request)
          .catch((error: unknown) => problemOf(error, log))
          .then((problem) => {
            if (problem) return sendProblem(reply, problem);
            if (request.routeOptions.url?.startsWith('/api/')) prepare(request, reply);
            done();
          });
      });
  }

  private async objection(request: FastifyRequest): Promise<HttpProblem | undefined> {
    const problem = isOpen(request) ? undefined : this.guard(request.headers);
    return problem && !(await this.sessions?.admits(request.headers, isRead(request))) ? problem : undefined;
  }
}

/** A body is JSON whatever its stated type, as `curl -d` states another, and an empty one is none. */
function prepare({ raw: { headers } }: FastifyRequest, reply: FastifyReply): void {
  if (Number(headers['content-length']) > 0 || headers['transfer-encoding'])
    headers['content-type'] = 'application/json';
  else delete headers['content-type'];
  void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
}
