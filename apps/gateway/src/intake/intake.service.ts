import { Injectable, type OnModuleInit } from '@nestjs/common';
import { FrontHandler, Lifecycle } from '#runtime';
import { awayError, Store } from '#store';
import { EndpointRouter } from './endpoint-router';
import { RouteSources } from './route-sources';

/** Takes in the messages of sources that push. */
@Injectable()
export class IntakeService implements OnModuleInit {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: Store,
    private readonly front: FrontHandler,
  ) {}

  async onModuleInit(): Promise<void> {
    const { lifecycle, store } = this;
    const router = new EndpointRouter();
    const unavailable = () => (lifecycle.ready ? undefined : awayError(store.connection));
    this.front.handle = router.handle;
    await lifecycle.supervise(async (context) => {
      const sources = await RouteSources.open(context, router, unavailable);
      // Callers are told to try again until the process is ready. At a reload, the route's earlier version serves them.
      if (lifecycle.starting) sources.serve();
      return sources;
    });
  }
}
