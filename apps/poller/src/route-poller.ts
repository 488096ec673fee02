import { Mutex } from '#core';
import type { RouteContext, RouteWorker } from '#runtime';
import { Mailboxes } from '#store';
import { MailboxPoller } from './mailbox-poller';
import { MailboxTasks } from './mailbox-tasks';

/** Polls the mailboxes of one route. */
export class RoutePoller implements RouteWorker {
  private readonly mailboxes: Mailboxes;
  private readonly tasks: MailboxTasks;

  constructor(private readonly context: RouteContext) {
    this.mailboxes = new Mailboxes(context.store);
    this.tasks = new MailboxTasks(this.mailboxes, context);
  }

  async openPollers(): Promise<MailboxPoller[]> {
    const mutex = new Mutex();
    return (await this.mailboxes.present()).map((polled) => new MailboxPoller(polled, this.tasks, mutex, this.context));
  }

  async start(): Promise<void> {
    for (const poller of await this.openPollers()) void poller.poll();
  }

  stop(): Promise<void> {
    return this.tasks.stop();
  }
}
