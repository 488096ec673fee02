import { Controller, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { requiresSignIn, type Config } from '#config';
import { HttpProblem } from '#http';
import { CONFIG } from '#runtime';
import { Call } from '../api/calls';
import * as api from '../api/schemas';
import { callerOf } from './caller';
import { BrowserSessions } from './sessions';

@Controller()
export class SessionController {
  constructor(
    private readonly sessions: BrowserSessions,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  private get tokenRequired(): boolean {
    return requiresSignIn(this.config.server);
  }

  @Call({ method: 'get', path: '/api/session', summary: 'Whose token or session this is', response: api.Session })
  check(@Req() request: FastifyRequest): api.Session {
    return { tokenRequired: this.tokenRequired, user: callerOf(request) };
  }

  @Call({
    method: 'post',
    path: '/api/session',
    summary: 'Start or prolong a session for a browser',
    response: api.Session,
  })
  async start(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<api.Session> {
    if (!this.tokenRequired) return this.check(request);
    const { headers } = request;
    const session = await (this.sessions.hasKey(headers)
      ? this.sessions.prolong(headers)
      : this.sessions.signIn(headers, { name: callerOf(request).name }));
    if (!session) throw new HttpProblem(401, 'The session has ended.', {}, { 'www-authenticate': 'Bearer' });
    void reply.header('set-cookie', session.cookie);
    return { ...this.check(request), key: session.key };
  }

  @Call({ method: 'delete', path: '/api/session', summary: 'End the session, everywhere', response: api.Session })
  async end(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<api.Session> {
    if (this.tokenRequired) void reply.header('set-cookie', await this.sessions.signOut(request.headers));
    return { tokenRequired: this.tokenRequired };
  }
}
