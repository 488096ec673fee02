import { Inject, Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { guardsMetrics, tokenLookup, type Config } from '#config';
import { HttpProblem, tokenNeeded } from '#http';
import { CONFIG } from '../tokens';

/** Where metrics are guarded, they need a token for all routes. No session counts: they must answer without the store. */
@Injectable()
export class MetricsGuard implements CanActivate {
  private readonly byToken?: ReturnType<typeof tokenLookup>;

  constructor(@Inject(CONFIG) { server }: Config) {
    if (guardsMetrics(server)) this.byToken = tokenLookup(server);
  }

  canActivate(context: ExecutionContext): boolean {
    if (!this.byToken) return true;
    const caller = this.byToken(context.switchToHttp().getRequest<FastifyRequest>().headers.authorization);
    if (!caller) throw tokenNeeded('the token of a user who sees all routes');
    if (caller.routes) throw new HttpProblem(403, `Metrics are of all routes, and ${caller.name} sees only some.`);
    return true;
  }
}
