import { Injectable, Module, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { RouteRules } from '#batching';
import { createMapper } from '#mapping';
import { Runtime } from '#runtime';
import { RouteSplitter } from './route-splitter';

/** Reads messages, and turns their items into bulks of final bytes. */
@Injectable()
class SplitterService implements OnModuleInit, BeforeApplicationShutdown {
  private readonly splitters: RouteSplitter[] = [];

  constructor(private readonly runtime: Runtime) {}

  async onModuleInit(): Promise<void> {
    for (const store of this.runtime.store.routes) {
      const rules = new RouteRules(
        store.route,
        await createMapper(store.route, () => store.payloads.largestUpload / 2),
      );
      this.splitters.push(new RouteSplitter(store, rules, this.runtime));
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.splitters.map((splitter) => splitter.stop()));
  }
}

@Module({ providers: [SplitterService] })
export class SplitterModule {}
