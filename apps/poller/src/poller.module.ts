import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { Lifecycle } from '#runtime';
import { RoutePoller } from './route-poller';

/** Takes settled files from mailboxes, up to each route's ceiling, and archives them once their items are stored. */
@Injectable()
class PollerService implements OnModuleInit {
  constructor(private readonly lifecycle: Lifecycle) {}

  async onModuleInit(): Promise<void> {
    await this.lifecycle.supervise((context) => new RoutePoller(context));
  }
}

@Module({ providers: [PollerService] })
export class PollerModule {}
