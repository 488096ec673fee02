import { Inject, Injectable } from '@nestjs/common';
import type { Config } from '#config';
import { derived } from '#core';
import { CONFIG } from '#runtime';
import { RouteAdmin, Store, type Acting } from '#store';

/** Every route of this gateway, whoever asks. Controllers use `ServedRoutes`. */
@Injectable()
export class RouteAdmins {
  private readonly admins = derived(
    () => this.store.routes,
    (routes) => new Map(routes.map((route) => [route.route.name, new RouteAdmin(route, this.prefix)])),
  );
  private readonly prefix: string;

  constructor(
    private readonly store: Store,
    @Inject(CONFIG) config: Config,
  ) {
    this.prefix = config.store.prefix;
  }

  get byName(): ReadonlyMap<string, RouteAdmin> {
    return this.admins();
  }

  forAction({ store }: RouteAdmin, acting: Acting): RouteAdmin {
    return new RouteAdmin(store, this.prefix, acting);
  }
}
