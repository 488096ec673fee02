import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { Lifecycle } from '#runtime';
import { RouteSplitter } from './route-splitter';

/** Reads messages, and turns their items into bulks of final bytes. */
@Injectable()
class SplitterService implements OnModuleInit {
  constructor(private readonly lifecycle: Lifecycle) {}

  async onModuleInit(): Promise<void> {
    await this.lifecycle.supervise((context) => RouteSplitter.open(context));
  }
}

@Module({ providers: [SplitterService] })
export class SplitterModule {}
