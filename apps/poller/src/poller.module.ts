import { Injectable, Module, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Turns } from '#core';
import { Runtime } from '#runtime';
import { Mailboxes } from '#store';
import { Chores } from './chores';
import { MailboxPoller } from './mailbox-poller';

/** Takes settled files from mailboxes, under each route's ceiling, and puts them away once they are stored. */
@Injectable()
class PollerService implements OnModuleInit, BeforeApplicationShutdown {
  private readonly chores: Chores[] = [];

  constructor(private readonly runtime: Runtime) {}

  onModuleInit(): void {
    const { runtime } = this;
    for (const store of runtime.store.routes) {
      const mailboxes = new Mailboxes(store);
      const [chores, turns] = [new Chores(store, mailboxes, runtime), new Turns()];
      this.chores.push(chores);
      runtime.onStart(async () => {
        for (const box of await mailboxes.present()) void new MailboxPoller(box, store, chores, turns, runtime).poll();
      });
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.chores.map((chores) => chores.stop()));
  }
}

@Module({ providers: [PollerService] })
export class PollerModule {}
