import { randomUUID } from 'node:crypto';
import type { Route } from '#config';
import type { MailFile } from '#connectors';
import { shortHash } from '#core';
import { type Intake, type IntakeView, readIntake } from './intakes';
import type { RouteStore } from './route-store';
import { listOf } from './scripts';

export interface Taken {
  /** How many of the files, from the front, were taken now or before. */
  passed: number;
  intake?: string;
  files: MailFile[];
  /** What kept the rest out. `share` is the part of the ceiling that one of several mailboxes may use. */
  limit?: 'backlog' | 'memory' | 'rate' | 'ceiling' | 'share';
  waitMs?: number;
}

/** An intake whose files are to be claimed or put away. */
export interface Chore {
  id: string;
  state: Intake['state'];
}

/** The line of the mailbox at a location. */
export function lineOf(location: string): string {
  return shortHash(location, 12);
}

/** What the mailbox knows an intake's files by. */
export function claimIdOf(route: string, intake: string): string {
  return `${route}-${intake}`;
}

export function hasSeveralMailboxes({ from }: Route): boolean {
  return from.filter(({ kind }) => kind !== 'http').length > 1;
}

function versionsOf(files: MailFile[]): { paths: string[]; versions: string[] } {
  return { paths: files.map(({ path }) => path), versions: files.map(({ version }) => version) };
}

/** A poller's side of the store. Every step is on disk when it resolves, and may be repeated. */
export class Taker {
  private readonly poller = randomUUID();

  constructor(private readonly store: RouteStore) {}

  /** Gives the intakes whose files are to be claimed or put away, or nothing while another poller serves the route. */
  async lead(): Promise<Chore[] | undefined> {
    const input = { poller: this.poller };
    const reply = await this.store.space.run<{ leads: boolean; chores?: Chore[] }>('lead', input, { durable: true });
    return reply.leads ? listOf<Chore>(reply.chores).sort((a, b) => (a.id < b.id ? -1 : 1)) : undefined;
  }

  async resign(signal: AbortSignal): Promise<void> {
    await this.store.space.run('lead', { poller: this.poller, resign: true }, { signal });
  }

  /** How many files wait in a mailbox, for the route's status. */
  async noteParked(source: string, files: number): Promise<void> {
    await this.store.space.command('hset', 'parked', [source, files]);
  }

  async take(line: string, source: string, files: MailFile[]): Promise<Taken> {
    const { route } = this.store;
    const input = {
      line,
      source,
      ceiling: route.ceiling,
      shared: hasSeveralMailboxes(route),
      limits: this.store.limits(),
      ...versionsOf(files),
    };
    const options = { durable: true, attach: files.map((file) => JSON.stringify(file)) };
    const reply = await this.store.space.run<Taken & { taken: number[] }>('take-files', input, options);
    return { ...reply, files: listOf<number>(reply.taken).map((at) => files[at] as MailFile) };
  }

  /** Hands the files that the mailbox has given up to the splitters. */
  async offer(intake: string, files: MailFile[], claimed: boolean[]): Promise<void> {
    const missed = versionsOf(files.filter((_, at) => !claimed[at]));
    const entries = missed.paths.length > 0 ? JSON.stringify(files.filter((_, at) => claimed[at])) : undefined;
    const input = { intake, missed, entries };
    const { jobs } = await this.store.space.run<{ jobs: number }>('offer-files', input, { durable: true });
    this.store.jobs.add('split', jobs);
    if (!claimed.includes(true)) this.store.jobs.announce('chores');
  }

  /**
   * An intake as it is on disk and on the replicas, which a splitter does not wait for. Only this may decide whether files
   * are moved: a primary that is being replaced can give any other answer.
   */
  confirmed(intake: string): Promise<IntakeView | undefined> {
    return readIntake(this.store.space, intake, { durable: true });
  }

  /** `gone` are the files that have left the mailbox. The others are remembered, so that they are not taken again. */
  async finish(intake: string, gone: MailFile[]): Promise<void> {
    await this.store.space.run('finish-files', { intake, forget: versionsOf(gone) }, { durable: true });
  }

  /** Stops remembering kept files. */
  async forget(line: string, paths: string[]): Promise<void> {
    await this.store.space.command('hdel', `taken:${line}`, paths);
  }
}
