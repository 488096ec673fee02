import { Injectable, Module, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { locationOf, openMailbox } from '#connectors';
import { Runtime } from '#runtime';
import { lineOf } from '#store';
import { Chores } from './chores';
import { MailboxPoller, Turns } from './mailbox-poller';

/** Takes settled files from mailboxes, under each route's ceiling, and puts them away once they are stored. */
@Injectable()
class PollerService implements OnModuleInit, BeforeApplicationShutdown {
  private readonly chores: Chores[] = [];

  constructor(private readonly runtime: Runtime) {}

  async onModuleInit(): Promise<void> {
    const { runtime } = this;
    const pollers: MailboxPoller[] = [];
    for (const store of runtime.store.routes) {
      const sources = store.route.from.filter((source) => source.kind !== 'http');
      const boxes = await Promise.all(
        sources.map(async (source) => ({
          source,
          line: lineOf(locationOf(source)),
          mailbox: await openMailbox(source),
        })),
      );
      const [chores, turns] = [new Chores(store, boxes, runtime), new Turns()];
      this.chores.push(chores);
      pollers.push(...boxes.map((box) => new MailboxPoller(box, store, chores, turns, runtime)));
    }
    runtime.onStart(() => pollers.forEach((poller) => void poller.poll()));
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.chores.map((chores) => chores.stop()));
  }
}

@Module({ providers: [PollerService] })
export class PollerModule {}
