import { EventEmitter } from 'node:events';
import type { MailboxSource } from '#config';
import type { Mailbox, MailFile } from '#connectors';
import { rest, type Runtime } from '#runtime';
import { claimIdOf, readIntake, Taker, type Chore, type RouteStore } from '#store';

const LEAD_AGAIN_MS = 1000;
const RETRY_MS = 1000;
const STOP_WAIT_MS = 5000;

export interface Box {
  source: MailboxSource;
  line: string;
  mailbox: Mailbox;
}

/**
 * Does in a route's mailboxes what the store has recorded: claims the files of a new intake, and puts away those of a
 * split one. A chore stays listed in the store until it is done, so one that fails or is cut short is done again.
 */
export class Chores extends EventEmitter<{ room: []; missed: [box: Box, files: MailFile[]] }> {
  readonly taker: Taker;
  /** How often `room` has been emitted. */
  freed = 0;
  /** By intake and state, so that an intake's second chore need not wait for the end of its first. */
  private readonly running = new Map<string, Promise<boolean>>();
  private leading?: { untilMs: number; leads: Promise<boolean> };

  constructor(
    private readonly store: RouteStore,
    private readonly boxes: Box[],
    private readonly runtime: Runtime,
  ) {
    super();
    this.setMaxListeners(0);
    this.taker = new Taker(store);
    store.pulse.on('chores', () => void this.lead());
  }

  /** Whether this process is the one that serves the route's mailboxes at present. */
  leads(): Promise<boolean> {
    return this.leading && Date.now() < this.leading.untilMs ? this.leading.leads : this.lead();
  }

  /** Lasts through failures: files taken behind these could not go on, and would only use up the ceiling. */
  async claim(box: Box, intake: string, files: MailFile[]): Promise<void> {
    const { stopping } = this.runtime;
    if (await this.run({ id: intake, state: 'claiming' }, () => this.claimFiles(box, intake, files))) return;
    while (!stopping.aborted && (await readIntake(this.store.space, intake))?.intake.state === 'claiming') {
      await rest(RETRY_MS, stopping);
    }
  }

  /** Puts back files that were claimed for an intake which the store has lost, or has finished without them. */
  async restoreOrphans({ mailbox }: Box): Promise<void> {
    const prefix = claimIdOf(this.store.route.name, '');
    for (const claimId of await mailbox.claims()) {
      const intake = claimId.slice(prefix.length);
      if (!claimId.startsWith(prefix) || !/^[0-9a-z]{10}$/.test(intake)) continue;
      if (!(await this.taker.confirmed(intake))?.intake.chore) await mailbox.restore(claimId);
    }
  }

  async stop(): Promise<void> {
    const deadline = AbortSignal.timeout(STOP_WAIT_MS);
    await Promise.race([Promise.all(this.running.values()), rest(STOP_WAIT_MS, deadline)]);
    if (this.leading) await this.taker.resign(deadline).catch(() => undefined);
    await Promise.all(this.boxes.map(({ mailbox }) => mailbox.close()));
  }

  private lead(): Promise<boolean> {
    if (this.runtime.stopping.aborted) return Promise.resolve(false);
    const leads = this.taker.lead().then(
      (chores) => {
        for (const chore of chores ?? []) this.pickUp(chore);
        return chores !== undefined;
      },
      () => false,
    );
    this.leading = { untilMs: Date.now() + LEAD_AGAIN_MS, leads };
    return leads;
  }

  private pickUp({ id, state }: Chore): void {
    void this.run({ id, state }, async () => {
      const { intake, entries } = (await this.taker.confirmed(id)) ?? {};
      const box = this.boxes.find(({ line }) => line === intake?.line);
      if (!intake?.chore || intake.state !== state) return true;
      if (!box) {
        const cause = 'the route no longer has this mailbox; its files wait until it is back';
        return this.attempt(intake.source, 'taking files', () => Promise.reject(new Error(cause)));
      }
      if (intake.state === 'claiming') return this.claimFiles(box, id, entries as MailFile[]);
      return intake.state !== 'split' || this.putAway(box, id, entries as MailFile[], intake.unreadable ?? []);
    });
  }

  /** Starts the work, unless it is in hand. */
  private run({ id, state }: Chore, work: () => Promise<boolean>): Promise<boolean> {
    const key = `${id} ${state}`;
    const inHand = this.running.get(key);
    if (inHand) return inHand;
    const done = work().catch(() => false);
    const over = done.then(async (worked) => {
      if (!worked) await rest(RETRY_MS, this.runtime.stopping);
      this.running.delete(key);
      return worked;
    });
    this.running.set(key, over);
    return done;
  }

  private claimFiles(box: Box, intake: string, files: MailFile[]): Promise<boolean> {
    return this.attempt(box.source.name, 'taking files', async () => {
      const claimed = await box.mailbox.claim(claimIdOf(this.store.route.name, intake), files);
      await this.taker.offer(intake, files, claimed);
      if (claimed.includes(false))
        this.emit(
          'missed',
          box,
          files.filter((_, at) => !claimed[at]),
        );
    });
  }

  private putAway({ source, mailbox }: Box, intake: string, files: MailFile[], unreadable: number[]): Promise<boolean> {
    return this.attempt(source.name, 'archiving', async () => {
      const results = files.map((file, place) => ({ file, readable: !unreadable.includes(place) }));
      await mailbox.finish(claimIdOf(this.store.route.name, intake), results);
      await this.taker.finish(intake, source.after === 'keep' ? [] : files);
      this.freed++;
      this.emit('room');
    });
  }

  private async attempt(source: string, step: string, work: () => Promise<void>): Promise<boolean> {
    const { problems } = this.store;
    try {
      await this.runtime.activity.during(work());
      problems.clear(`source ${source}`, step);
      return true;
    } catch (error) {
      if (!this.runtime.stopping.aborted) problems.report(`source ${source}`, step, error);
      return false;
    }
  }
}
