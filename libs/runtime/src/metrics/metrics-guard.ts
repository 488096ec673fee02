import { Inject, Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { guardsMetrics, tokenLookup, type Config } from '#config';
import { derived } from '#core';
import { HttpProblem, tokenNeeded } from '#http';
import { CONFIG } from '../tokens';

/** Where metrics are guarded, they need a token for all routes. No session counts: they must answer without the store. */
@Injectable()
export class MetricsGuard implements CanActivate {
  private readonly byToken = derived(
    () => this.config.server,
    (server) => guardsMetrics(server) && tokenLookup(server),
  );

  constructor(@Inject(CONFIG) private readonly config: Config) {}

  canActivate(context: ExecutionContext): boolean {
    const byToken = this.byToken();
    if (!byToken) return true;
    const caller = byToken(context.switchToHttp().getRequest<FastifyRequest>().headers.authorization);
    if (!caller) throw tokenNeeded('the token of a user who sees all routes');
    if (caller.routes) throw new HttpProblem(403, `Metrics are of all routes, and ${caller.name} sees only some.`);
    return true;
  }
}
