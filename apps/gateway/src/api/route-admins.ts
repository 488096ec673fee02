import { Inject, Injectable } from '@nestjs/common';
import type { Config } from '#config';
import { CONFIG } from '#runtime';
import { RouteAdmin, Store, type Acting } from '#store';

/** Every route of this gateway, whoever asks. Controllers use `ServedRoutes`. */
@Injectable()
export class RouteAdmins {
  readonly byName: ReadonlyMap<string, RouteAdmin>;
  private readonly prefix: string;

  constructor(store: Store, @Inject(CONFIG) config: Config) {
    this.prefix = config.store.prefix;
    this.byName = new Map(store.routes.map((route) => [route.route.name, new RouteAdmin(route, this.prefix)]));
  }

  forAction({ store }: RouteAdmin, acting: Acting): RouteAdmin {
    return new RouteAdmin(store, this.prefix, acting);
  }
}
