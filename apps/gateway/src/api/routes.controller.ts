import { Controller, Inject, Param } from '@nestjs/common';
import { z } from 'zod';
import { covers, type Config } from '#config';
import { HttpProblem } from '#http';
import { CONFIG, LOG, type Log } from '#runtime';
import { endBackoff, flush, setPaused, Store, storeTroubles } from '#store';
import { Call, Valid } from './calls';
import { describeRoute } from './description';
import { processesOf } from './processes';
import * as api from './schemas';
import { ServedRoutes } from './served-routes';
import { iso } from './views';

@Controller()
export class RoutesController {
  constructor(
    private readonly served: ServedRoutes,
    private readonly store: Store,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOG) private readonly log: Log,
  ) {}

  @Call({
    method: 'get',
    path: '/api/overview',
    summary: "Every route, and the store's memory",
    response: api.Overview,
  })
  async overview(): Promise<api.Overview> {
    const { store, config } = this;
    const served = this.served.all();
    const channels = Object.entries(config.notify).flatMap(([name, channel]) =>
      served.some(({ route }) => covers(channel, route)) ? name : [],
    );
    const [routes, removedRoutes, gauge, processes, ofChannels, ofConfiguration, usedBytes] = await Promise.all([
      this.all(),
      this.served.removed(),
      served[0]?.gauge(),
      processesOf(served),
      store.channelTroubles(channels, served[0]?.deadline()),
      store.configurationTroubles(
        served.map((admin) => admin.store),
        served[0]?.deadline(),
      ),
      // A cluster's limit applies to each shard, so the fullest counts.
      Promise.all((config.store.cluster ? served : served.slice(0, 1)).map((admin) => admin.payloads.usedBytes())),
    ]);
    return {
      now: iso(gauge?.now ?? Date.now()),
      routes,
      descriptions: served.map(({ route }) => describeRoute(route)),
      removedRoutes,
      store: {
        usedBytes: Math.max(0, ...usedBytes),
        limitBytes: store.connection.memoryLimitBytes,
        spills: served.some(({ payloads }) => payloads.spill),
      },
      troubles: [
        ...storeTroubles(Math.max(0, ...usedBytes), store.connection.memoryLimitBytes),
        ...ofChannels,
        // The errors may name any route.
        ...ofConfiguration.map((trouble) => (this.served.caller.routes ? { ...trouble, cause: undefined } : trouble)),
      ],
      processes,
    };
  }

  @Call({ method: 'get', path: '/api/routes', summary: "Every route's figures", response: z.array(api.RouteStatus) })
  all(): Promise<api.RouteStatus[]> {
    const served = this.served.all();
    const deadline = served[0]?.deadline();
    return Promise.all(served.map(({ store }) => store.status(deadline)));
  }

  @Call({ method: 'get', path: '/api/routes/:route', summary: "A route's figures", response: api.RouteStatus })
  one(@Param('route') route: string): Promise<api.RouteStatus> {
    const admin = this.served.named(route);
    return admin.store.status(admin.deadline());
  }

  @Call({
    method: 'get',
    path: '/api/routes/:route/description',
    summary: "A route's sources, destinations and limits",
    response: api.RouteDescription,
  })
  description(@Param('route') route: string): api.RouteDescription {
    return describeRoute(this.served.named(route).route);
  }

  @Call({ method: 'post', path: '/api/routes/:route/flush', summary: 'Seal the open batches', response: api.Flushed })
  async flush(@Param('route') route: string): Promise<api.Flushed> {
    // A route sends nothing while one that it replaces has open batches.
    const replaced = this.served.all().filter((admin) => admin.route.replacedBy === route);
    const sealed = await Promise.all([this.served.named(route), ...replaced].map((admin) => flush(admin)));
    return { complete: sealed.every(Boolean) };
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/retry',
    summary: 'Try the batches that wait for their next attempt now',
    response: api.RouteStatus,
  })
  async retry(@Param('route') route: string): Promise<api.RouteStatus> {
    const admin = this.served.named(route);
    await endBackoff(admin.store, 'retry', admin.routeKeys);
    return this.one(route);
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/pause',
    summary: 'Stop the deliveries of a route, or of one destination',
    body: api.Pausing,
    response: api.Paused,
  })
  pause(@Param('route') route: string, @Valid('body') { destination }: api.Pausing = {}): Promise<api.Paused> {
    return this.switch(route, 'pause', destination);
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/resume',
    summary: 'Restart the deliveries of a route, or of one destination',
    body: api.Pausing,
    response: api.Paused,
  })
  resume(@Param('route') route: string, @Valid('body') { destination }: api.Pausing = {}): Promise<api.Paused> {
    return this.switch(route, 'resume', destination);
  }

  private async switch(route: string, action: 'pause' | 'resume', destination?: string): Promise<api.Paused> {
    const { store, routeKeys } = this.served.named(route);
    const names = store.destinations.map(({ name }) => name);
    if (destination !== undefined && !names.includes(destination))
      throw new HttpProblem(404, `${route} has no destination named ${destination}. It has: ${names.join(', ')}.`);
    await setPaused(store, action === 'pause', { routeKeys, destination });
    const what = destination ? 'a destination' : 'the route';
    this.log.info({ actor: this.served.caller.name, route, destination }, `An operator has ${action}d ${what}`);
    return { paused: action === 'pause', destination };
  }
}
