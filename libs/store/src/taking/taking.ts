import { randomUUID } from 'node:crypto';
import type { Route } from '#config';
import { isMailbox, type MailFile } from '#connectors';
import { intakeLabel } from '../jobs/job-data';
import type { Upload } from '../payloads/payloads';
import type { RouteStore } from '../route-store';
import { listOf } from '../scripting/script';
import { readIntake, type Intake, type IntakeView, type TakenFile } from '../splitting/intakes';
import * as scripts from './scripts';
import type { Watch } from './watch-log';

export interface Taken {
  /** How many of the files, from the front, were taken now or before. */
  passed: number;
  intake?: string;
  files: TakenFile[];
  /** What kept the rest out. `share` is the part of the ceiling that one of several mailboxes may use. */
  limit?: 'backlog' | 'memory' | 'rate' | 'ceiling' | 'share';
  waitMs?: number;
}

/** An intake whose files are to be claimed or put away. */
export interface MailboxTask {
  id: string;
  state: Intake['state'];
}

/** What an intake records of the mailbox that its files are taken from. */
export type TakenFrom = Required<Pick<Intake, 'line' | 'source' | 'terms'>>;

/** The id under which an intake's files are claimed in the mailbox. */
export function claimIdOf(route: string, intake: string): string {
  return `${route}-${intake}`;
}

export function hasSeveralMailboxes({ from }: Route): boolean {
  return from.filter(isMailbox).length > 1;
}

/** A file's key. It tells an archived file that has grown from a new file with the same name. */
export function keyOf({ path, at }: MailFile): string {
  return at ?? path;
}

function versionsOf(files: MailFile[]): scripts.FileVersions {
  return { paths: files.map(keyOf), versions: files.map(({ version }) => version) };
}

/** A poller's side of the store. Every step is on disk when it resolves, and may be repeated. */
export class FileIntakes {
  private readonly poller = randomUUID();

  constructor(private readonly store: RouteStore) {}

  /** Gives the intakes whose files are to be claimed or put away, or nothing while another poller serves the route. */
  async lead(): Promise<MailboxTask[] | undefined> {
    const input = { poller: this.poller };
    const reply = await this.store.routeKeys.run(scripts.lead, input, { durable: true });
    return reply.leads ? listOf(reply.tasks).sort((a, b) => (a.id < b.id ? -1 : 1)) : undefined;
  }

  async resign(signal: AbortSignal): Promise<void> {
    await this.store.routeKeys.run(scripts.lead, { poller: this.poller, resign: true }, { signal });
  }

  /** How many files wait in a mailbox, for the route's status. */
  async noteParked(source: string, files: number): Promise<void> {
    await this.store.routeKeys.command('hset', 'parked', [source, files]);
  }

  async take(from: TakenFrom, files: TakenFile[]): Promise<Taken> {
    const { route } = this.store;
    const input = {
      ...from,
      ceiling: route.ceiling,
      shared: hasSeveralMailboxes(route),
      replaced: route.replacedBy !== undefined,
      limits: this.store.limits(),
      ...versionsOf(files),
    };
    const options = { durable: true, attach: files.map((file) => JSON.stringify(file)) };
    const reply = await this.store.routeKeys.run(scripts.takeFiles, input, options);
    return { ...reply, files: listOf(reply.taken).map((at) => files[at] as TakenFile) };
  }

  /** Records the content of a file that its server has removed. `attach` is as `Payloads.place` has left it. */
  async keepCopy(from: TakenFrom, intake: string, place: number, file: TakenFile, upload: Upload, attach: Buffer[]) {
    const input = { ...from, intake, place: String(place), entry: JSON.stringify(file), upload };
    await this.store.routeKeys.run(scripts.keepCopy, input, { durable: true, attach });
  }

  /**
   * Hands the files that are `held` to the splitters, without the `missed`. It does nothing if the intake has more than
   * these `copies` by now, and the task then stays.
   */
  async offer(intake: string, held: TakenFile[], missed: MailFile[], copies: number, watch?: Watch): Promise<void> {
    const bytes = held.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
    const label = intakeLabel({ files: held.map(({ path }) => path), bytes });
    const input = { intake, missed: versionsOf(missed), copies, label };
    const options = { durable: true, attach: [JSON.stringify(held), ...(watch ? [JSON.stringify(watch)] : [])] };
    await this.store.routeKeys.run(scripts.offerFiles, input, options);
    if (held.length === 0) this.store.jobs.announce('tasks');
  }

  /**
   * Reads an intake once its state is on disk and on the replicas, which a splitter does not wait for. Only this may
   * decide whether files are moved: during a failover, an ordinary read can return a state that is then lost.
   */
  confirmed(intake: string): Promise<IntakeView | undefined> {
    return readIntake(this.store.routeKeys, intake, { durable: true });
  }

  /**
   * `gone` are the files that have left the mailbox. The others are remembered, so that they are not taken again. `copies`
   * becomes the intake's `archivedAs`.
   */
  async finish(intake: string, gone: MailFile[], watch?: Watch, copies = new Map<number, string>()): Promise<void> {
    const archivedAs = copies.size > 0 ? JSON.stringify(Object.fromEntries(copies)) : undefined;
    const options = { durable: true, attach: watch && [JSON.stringify(watch)] };
    await this.store.routeKeys.run(scripts.finishFiles, { intake, forget: versionsOf(gone), archivedAs }, options);
  }

  /** The intakes of a line whose files have not been put away. */
  async inFlight(line: string): Promise<IntakeView[]> {
    const { routeKeys } = this.store;
    // An intake is added to `chores` before it leaves its line, so reading in this order misses none.
    const standing = await routeKeys.command<string[]>('lrange', `line:${line}`, [0, -1]);
    const ids = new Set([...standing, ...(await routeKeys.command<string[]>('smembers', 'chores'))]);
    const views = await Promise.all([...ids].map((id) => readIntake(routeKeys, id)));
    return views.flatMap((view) => (view?.intake.line === line && view.intake.chore ? view : []));
  }

  /** Stops remembering kept files. */
  async forget(line: string, paths: string[]): Promise<void> {
    await this.store.routeKeys.command('hdel', `taken:${line}`, paths);
  }
}
