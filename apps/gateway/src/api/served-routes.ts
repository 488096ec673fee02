import { Catch, Inject, Injectable, type ArgumentsHost } from '@nestjs/common';
import type { Config } from '#config';
import { parseId, type ParsedId } from '#core';
import { HttpProblem, storeAway } from '#http';
import { CONFIG, sendProblem } from '#runtime';
import { Refusal, RouteAdmin, Store, TraceReader, unknown } from '#store';

const STATUS = { unknown: 404, purged: 410, conflict: 409, invalid: 422, cursor: 400 };

/** The routes that this gateway serves. Each call refuses at once while the store is known to be away. */
@Injectable()
export class ServedRoutes {
  private readonly byName: Map<string, RouteAdmin>;

  constructor(
    private readonly store: Store,
    @Inject(CONFIG) config: Config,
  ) {
    this.byName = new Map(store.routes.map((route) => [route.route.name, new RouteAdmin(route, config.store.prefix)]));
  }

  all(): RouteAdmin[] {
    this.requireStore();
    return [...this.byName.values()];
  }

  named(route: string): RouteAdmin {
    const admin = this.byName.get(route);
    if (!admin)
      throw new HttpProblem(
        404,
        `No route is named ${route} here. The routes are: ${[...this.byName.keys()].join(', ')}.`,
      );
    this.requireStore();
    return admin;
  }

  /** A fresh ledger of the route that an id belongs to. */
  tracesOf(id: string): { traces: TraceReader; parsed: ParsedId } {
    const parsed = parseId(id);
    if (!parsed) throw unknown(id, 'it does not have the form of the id of a message, item, bulk or batch');
    if (!this.byName.has(parsed.route)) throw unknown(id, `no route is named ${parsed.route} here`);
    return { traces: new TraceReader(this.named(parsed.route)), parsed };
  }

  private requireStore(): void {
    if (!this.store.ready) throw storeAway(this.store.connection);
  }
}

@Catch(Refusal)
export class RefusalFilter {
  catch({ reason, message }: Refusal, host: ArgumentsHost): void {
    const members = reason === 'unknown' || reason === 'purged' ? { reason } : {};
    sendProblem(host.switchToHttp().getResponse(), new HttpProblem(STATUS[reason], message, members));
  }
}
