import { Inject, Injectable, Module, type OnModuleInit } from '@nestjs/common';
import type { Config } from '#config';
import { CONFIG, Lifecycle } from '#runtime';
import { Store } from '#store';
import { openDeliveries } from './route-deliveries';

/** Sends sealed batches to their receivers, at the pace that each destination allows. */
@Injectable()
class DeliveryService implements OnModuleInit {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: Store,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  async onModuleInit(): Promise<void> {
    const { fileNames, controlNumbers } = this.store;
    const { config } = this;
    const shared = {
      fileNames,
      controlNumbers,
      get routes() {
        return config.routes;
      },
    };
    await this.lifecycle.supervise((context) => openDeliveries(context, shared));
  }
}

@Module({ providers: [DeliveryService] })
export class DeliveryModule {}
