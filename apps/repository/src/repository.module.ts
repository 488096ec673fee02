import { Injectable, Module, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Runtime } from '#runtime';
import { Assigner } from './assigner';
import { Janitor } from './janitor';

/** Assigns bulks to batches, seals those that are due, and keeps the store's size level. */
@Injectable()
class RepositoryService implements OnModuleInit, BeforeApplicationShutdown {
  private assigners: Assigner[] = [];

  constructor(private readonly runtime: Runtime) {}

  onModuleInit(): void {
    const { runtime } = this;
    this.assigners = runtime.store.routes.map((store) => new Assigner(store, runtime));
    runtime.onStart(() => new Janitor(runtime).start());
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.assigners.map((assigner) => assigner.stop()));
  }
}

@Module({ providers: [RepositoryService] })
export class RepositoryModule {}
