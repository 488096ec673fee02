import { Controller, Inject, Param, UseFilters } from '@nestjs/common';
import { LOG, type Log } from '#runtime';
import { discardDestination, Refusal, stillServed, Store, workLeft } from '#store';
import { Call, Valid } from './calls';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';

function requireCount(left: number, confirmed: number | undefined): void {
  if (confirmed !== undefined && left > confirmed)
    throw new Refusal('conflict', `There are ${left} now, not ${confirmed}. Nothing was discarded.`);
}

@Controller()
@UseFilters(RefusalFilter)
export class RemovedController {
  constructor(
    private readonly served: ServedRoutes,
    private readonly store: Store,
    @Inject(LOG) private readonly log: Log,
  ) {}

  @Call({
    method: 'post',
    path: '/api/routes/:route/discard',
    summary: 'Delete the work of a route or destination that is no longer configured',
    body: api.Discarding,
    response: api.Discarded,
  })
  async discard(@Param('route') route: string, @Valid('body') body: api.Discarding): Promise<api.Discarded> {
    const { destination, count } = body;
    const discarded = destination
      ? await this.ofDestination(route, destination, count)
      : await this.ofRoute(route, count);
    this.log.warn(
      { actor: this.served.caller.name, route, destination, ...discarded },
      'An operator has discarded undelivered work',
    );
    return discarded;
  }

  private async ofDestination(route: string, name: string, count?: number): Promise<api.Discarded> {
    const admin = this.served.named(route);
    const { destinations } = await admin.store.status(admin.deadline());
    const { removed, pending = 0, held = 0 } = (Object.hasOwn(destinations, name) && destinations[name]) || {};
    if (!removed) throw new Refusal('conflict', `${route} has no work for a removed destination named ${name}.`);
    requireCount(pending + held, count);
    return { count: await discardDestination(admin, name), files: 0 };
  }

  private async ofRoute(name: string, count?: number): Promise<api.Discarded> {
    const removed = await this.served.removed();
    const status = removed.find((route) => route.name === name);
    if (!status) throw new Refusal('conflict', `No removed route named ${name} has work left.`);
    requireCount(workLeft(status), count);
    if (!(await this.store.discardRoute(name, this.served.acting, workLeft(status)))) throw stillServed(name);
    return { count: workLeft(status), files: status.inFlight };
  }
}
