import { Controller, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Call } from './calls';
import { Gate } from './gate';
import { openApiDocument } from './openapi';
import * as api from './schemas';

/** The calls that need no store. */
@Controller()
export class SessionController {
  private document?: object;

  constructor(private readonly gate: Gate) {}

  @Call({ method: 'get', path: '/api/session', summary: 'Check a token or session', response: api.Session })
  check(): api.Session {
    return { tokenRequired: !!this.gate.token };
  }

  @Call({
    method: 'post',
    path: '/api/session',
    summary: 'Get a cookie that lets a browser read',
    response: api.Session,
  })
  start(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): api.Session {
    if (this.gate.token) void reply.header('set-cookie', this.gate.cookie(request, 'start'));
    return this.check();
  }

  @Call({ method: 'delete', path: '/api/session', summary: 'Remove that cookie', response: api.Session })
  end(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): api.Session {
    void reply.header('set-cookie', this.gate.cookie(request, 'end'));
    return this.check();
  }

  @Call({ method: 'get', path: '/api/openapi.json', summary: 'This description', response: z.looseObject({}) })
  openApi(): object {
    return (this.document ??= openApiDocument());
  }
}
