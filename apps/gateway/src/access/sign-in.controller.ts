import { randomBytes } from 'node:crypto';
import { Body, Controller, Get, Headers, HttpCode, Inject, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { tokenUsers, type Config } from '#config';
import { derived } from '#core';
import { bearerToken, HttpProblem } from '#http';
import { CONFIG, LOG, type Log } from '#runtime';
import { validated } from '../api/calls';
import type * as api from '../api/schemas';
import { Provider } from './provider';
import { BrowserSessions } from './sessions';

const Finishing = z.strictObject({ answer: z.string().max(8000) });

/** What the console's sign-in page calls. Anyone may. */
@Controller('auth')
export class SignInController {
  private readonly configured = derived(
    () => this.config.server.oidc,
    (oidc) => oidc && new Provider(oidc, this.log),
  );

  constructor(
    private readonly sessions: BrowserSessions,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOG) private readonly log: Log,
  ) {}

  @Get('methods')
  methods(): api.SignInMethods {
    const { oidc, users, url } = this.config.server;
    return {
      token: tokenUsers(this.config.server).length === 0 ? undefined : users ? 'users' : 'server',
      provider: oidc && { host: new URL(oidc.issuer).host, origin: url },
    };
  }

  @Post('start')
  @HttpCode(200)
  async start(@Headers('origin') origin?: string): Promise<api.SignInAttempt> {
    const attempt = randomBytes(32).toString('base64url');
    return { attempt, url: await this.provider().authorizationUrl(attempt, this.callbackUrl(origin).href) };
  }

  /** Only the tab that started the sign-in can finish it, so the provider's answer is passed on to the console. */
  @Get('callback')
  callback(@Req() { url }: FastifyRequest, @Res() reply: FastifyReply): void {
    const { search } = new URL(url, 'http://gateway');
    void reply.redirect(`/#/signed-in?answer=${encodeURIComponent(search)}`, 303);
  }

  /** The attempt comes in a header, which another site's form cannot send: it could else sign a visitor in as its owner. */
  @Post('finish')
  @HttpCode(200)
  async finish(
    @Req() { headers }: FastifyRequest,
    @Body() body: unknown,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<api.Session> {
    const provider = this.provider();
    const attempt = bearerToken(headers.authorization);
    if (!attempt) throw new HttpProblem(400, 'This sign-in was not started in this tab. Sign in again.');
    const callback = this.callbackUrl(headers.origin);
    callback.search = validated(Finishing, body, 'body').answer;
    const { caller, cookie, key } = await this.sessions.signIn(headers, await provider.identify(attempt, callback));
    void reply.header('set-cookie', cookie);
    return { tokenRequired: true, user: caller, key };
  }

  private provider(): Provider {
    const provider = this.configured();
    if (!provider) throw new HttpProblem(404, 'The configuration has no server.oidc.');
    return provider;
  }

  /** A browser's Origin is the public address whatever proxies lie between, and the provider refuses any but its own. */
  private callbackUrl(origin = ''): URL {
    const url = URL.parse('/auth/callback', this.config.server.url ?? origin);
    if (!url) throw new HttpProblem(400, 'The request has no Origin. Set server.url to the address of the console.');
    return url;
  }
}
