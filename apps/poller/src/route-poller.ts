import { Turns } from '#core';
import type { RouteContext, RouteWorker } from '#runtime';
import { Mailboxes } from '#store';
import { Chores } from './chores';
import { MailboxPoller } from './mailbox-poller';

/** Polls the mailboxes of one route. */
export class RoutePoller implements RouteWorker {
  private readonly mailboxes: Mailboxes;
  private readonly chores: Chores;

  constructor(private readonly context: RouteContext) {
    this.mailboxes = new Mailboxes(context.store);
    this.chores = new Chores(this.mailboxes, context);
  }

  async openPollers(): Promise<MailboxPoller[]> {
    const turns = new Turns();
    return (await this.mailboxes.present()).map((box) => new MailboxPoller(box, this.chores, turns, this.context));
  }

  async start(): Promise<void> {
    for (const poller of await this.openPollers()) void poller.poll();
  }

  stop(): Promise<void> {
    return this.chores.stop();
  }
}
