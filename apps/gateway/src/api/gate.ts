import { createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { MiB } from '#core';
import { Runtime, sendProblem, type HttpProblem } from '#runtime';
import { localGuard, secretMatcher, tokenGuard, type Guard } from '../access';

const COOKIE = 'millrace_session';
const SESSION_SECONDS = 12 * 3600;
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
export class Gate {
  readonly token?: string;
  private readonly guard: Guard;

  constructor({ config }: Runtime, { httpAdapter }: HttpAdapterHost) {
    this.token = config.server.token;
    this.guard = this.token ? tokenGuard(this.token, 'server.token') : localGuard();
    // Hooks for routes must be there before Nest adds the routes, which it does before any lifecycle hook.
    httpAdapter
      ?.getInstance<FastifyInstance>()
      .addHook('onRoute', (route) => {
        if (route.url.endsWith('/correct')) route.bodyLimit = CORRECTION_BYTES;
      })
      .addHook('onRequest', (request, reply, done) => {
        const problem = this.objection(request);
        if (problem) return sendProblem(reply, problem);
        if (request.routeOptions.url?.startsWith('/api/')) prepare(request, reply);
        done();
      });
  }

  /** A browser cannot add the token to a link, so this lets it read, and only read, for a while. */
  cookie(request: FastifyRequest, state: 'start' | 'end'): string {
    const untilMs = String(Date.now() + SESSION_SECONDS * 1000);
    const [value, seconds] = state === 'start' ? [`${untilMs}.${this.signature(untilMs)}`, SESSION_SECONDS] : ['', 0];
    const secure = request.headers.origin?.startsWith('https:') || request.headers['x-forwarded-proto'] === 'https';
    return `${COOKIE}=${value}; Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Strict${secure ? '; Secure' : ''}`;
  }

  private objection(request: FastifyRequest): HttpProblem | undefined {
    if (isOpen(request) || (this.token && isRead(request) && this.hasSession(request))) return undefined;
    return this.guard(request.headers);
  }

  private hasSession({ headers: { cookie = '' } }: FastifyRequest): boolean {
    const [, untilMs = '', signature = ''] = new RegExp(`(?:^|; *)${COOKIE}=(\\d+)\\.([\\w-]+)`).exec(cookie) ?? [];
    return Number(untilMs) > Date.now() && secretMatcher(this.signature(untilMs))(signature);
  }

  private signature(untilMs: string): string {
    return createHmac('sha256', this.token ?? '')
      .update(`session ${untilMs}`)
      .digest('base64url');
  }
}

/** A body is JSON whatever its stated type, as `curl -d` states another, and an empty one is none. */
function prepare({ raw: { headers } }: FastifyRequest, reply: FastifyReply): void {
  if (Number(headers['content-length']) > 0 || headers['transfer-encoding'])
    headers['content-type'] = 'application/json';
  else delete headers['content-type'];
  void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
}
