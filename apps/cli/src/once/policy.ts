import type { MailboxSource, MailFile } from '#connectors';
import { errorText, steadyNow } from '#core';
import type { MailboxPolicy, RunPolicy } from '#runtime';

/** At listing a mailbox, reading a message or sending a delivery. */
const ATTEMPTS = 3;
const PROBES = 2;
const LIST_AGAIN_MS = 1000;
/** How long a file that keeps changing is waited for, beyond `settle`. */
const UPLOAD_WAIT_MS = 60_000;
/** Longer than the run waits for a retry. The run ends this pause when it exits. */
const POSTPONED_MS = 5 * 60_000;

/** Takes the files that the mailbox held at the first look, and then ends. */
class OnceMailbox implements MailboxPolicy {
  readonly isThorough = true;
  private failures = 0;
  private firstLook?: { versions: Map<string, string>; atMs: number };

  constructor(
    private readonly run: OncePolicy,
    private readonly route: string,
    private readonly source: MailboxSource,
  ) {
    run.mailboxesInHand++;
  }

  select(files: MailFile[], keyOf: (file: MailFile) => string): MailFile[] {
    const { versions, atMs } = (this.firstLook ??= {
      versions: new Map(files.map((file) => [keyOf(file), file.version])),
      atMs: steadyNow(),
    });
    const waits = steadyNow() - atMs < this.source.settle + UPLOAD_WAIT_MS;
    return files.filter((file) => {
      const [path, { version }] = [keyOf(file), file];
      if (waits || versions.get(path) === version) return versions.has(path);
      if (versions.delete(path)) this.leave(`${JSON.stringify(path)} kept changing, and is left for the next run`);
      return false;
    });
  }

  goesOn(expectsMore: boolean): boolean {
    this.failures = 0;
    return expectsMore;
  }

  retryMs(error: unknown): number | undefined {
    if (++this.failures < ATTEMPTS) return LIST_AGAIN_MS;
    this.leave(errorText(error));
    return undefined;
  }

  end(obstacle: string | undefined): void {
    if (obstacle) this.leave(obstacle);
    this.run.mailboxesInHand--;
  }

  private leave(why: string): void {
    this.run.leftBehind.push(`${this.route}: source ${this.source.name}: ${why}`);
  }
}

/** The policy of `run --once`, which has to end. It also keeps what the run needs to tell slow work from stuck work. */
export class OncePolicy implements RunPolicy {
  readonly doesUpkeep = false;
  /** Mailboxes that may still hold files for this run. */
  mailboxesInHand = 0;
  /** Why files were left in a mailbox. */
  readonly leftBehind: string[] = [];
  /** The routes in which single deliveries have been put off. */
  readonly postponed = new Set<string>();
  private readonly receiversGivenUp = new Set<string>();
  /** By position in an intake, or by delivery. */
  private readonly failures = new Map<string, number>();
  private calls = 0;
  private progressMs = steadyNow();

  /** How long nothing has made progress. */
  get quietMs(): number {
    return this.calls > 0 ? 0 : steadyNow() - this.progressMs;
  }

  noteProgress(): void {
    this.progressMs = steadyNow();
  }

  async during<T>(call: Promise<T>): Promise<T> {
    this.calls++;
    try {
      const result = await call;
      this.noteProgress();
      return result;
    } finally {
      this.calls--;
    }
  }

  mailbox(route: string, source: MailboxSource): MailboxPolicy {
    return new OnceMailbox(this, route, source);
  }

  noteFailedRead(position: string): void {
    this.countFailure(position);
  }

  hasGivenUpReading(position: string): boolean {
    return (this.failures.get(position) ?? 0) >= ATTEMPTS;
  }

  postponementMs(route: string, delivery: string): number | undefined {
    if (this.countFailure(delivery) < ATTEMPTS) return undefined;
    this.postponed.add(route);
    return POSTPONED_MS;
  }

  givesUpOnReceiver(route: string, destination: string, failedProbes: number): boolean {
    if (failedProbes >= PROBES) this.receiversGivenUp.add(`${route}.${destination}`);
    return this.hasGivenUpOn(route, destination);
  }

  hasGivenUpOn(route: string, destination: string): boolean {
    return this.receiversGivenUp.has(`${route}.${destination}`);
  }

  private countFailure(key: string): number {
    const failures = (this.failures.get(key) ?? 0) + 1;
    this.failures.set(key, failures);
    return failures;
  }
}
