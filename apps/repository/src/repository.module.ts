import { Inject, Injectable, Module, type OnModuleInit } from '@nestjs/common';
import type { Config } from '#config';
import { CONFIG, Lifecycle } from '#runtime';
import { Store } from '#store';
import { Assigner } from './assigner';
import { HistoryCleaner } from './history-cleaner';

/** Assigns bulks to batches, seals those that are due, and purges history to bound the store's size. */
@Injectable()
class RepositoryService implements OnModuleInit {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: Store,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  async onModuleInit(): Promise<void> {
    const cleaner = new HistoryCleaner(this.config, this.store.connection);
    await this.lifecycle.supervise((context) => {
      const assigner = new Assigner(context);
      return { start: () => cleaner.add(context), stop: () => assigner.stop() };
    });
  }
}

@Module({ providers: [RepositoryService] })
export class RepositoryModule {}
