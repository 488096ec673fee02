import { Controller, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { HttpProblem } from '#http';
import { AccessGuard } from './access-guard';
import { Call } from './calls';
import { openApiDocument } from './openapi';
import * as api from './schemas';

/** The calls that concern no route. */
@Controller()
export class SessionController {
  private document?: object;

  constructor(private readonly access: AccessGuard) {}

  @Call({ method: 'get', path: '/api/session', summary: 'Check a token or session', response: api.Session })
  check(): api.Session {
    return { tokenRequired: !!this.access.sessions };
  }

  @Call({
    method: 'post',
    path: '/api/session',
    summary: 'Start or prolong a session for a browser',
    response: api.Session,
  })
  async start(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<api.Session> {
    if (!this.access.sessions) return this.check();
    const session = await this.access.sessions.signIn(request.headers);
    if (!session) throw new HttpProblem(401, 'The session has ended.', {}, { 'www-authenticate': 'Bearer' });
    void reply.header('set-cookie', session.cookie);
    return { ...this.check(), key: session.key };
  }

  @Call({ method: 'delete', path: '/api/session', summary: 'End the session, everywhere', response: api.Session })
  async end(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<api.Session> {
    if (this.access.sessions) void reply.header('set-cookie', await this.access.sessions.signOut(request.headers));
    return this.check();
  }

  @Call({ method: 'get', path: '/api/openapi.json', summary: 'This description', response: z.looseObject({}) })
  openApi(): object {
    return (this.document ??= openApiDocument());
  }
}
