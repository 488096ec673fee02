import type { MailboxSource, MailFile } from '#connectors';

/** How one mailbox is polled. */
export interface MailboxPolicy {
  /** No later look will make up for what this one leaves out or leaves unfinished. */
  readonly isThorough: boolean;
  /** Those of the listed files that may be taken. `keyOf` gives what tells a file from the others. */
  select(files: MailFile[], keyOf: (file: MailFile) => string): MailFile[];
  /** After a look that worked: whether to look again. `expectsMore` says that it left files for later. */
  goesOn(expectsMore: boolean): boolean;
  /** After a look that failed: how long to wait for the next, or nothing to give up. */
  retryMs(error: unknown): number | undefined;
  /** Polling has ended. `obstacle` says why files are still there. */
  end(obstacle: string | undefined): void;
}

/** Where a server and `run --once` differ: when to give up, and what to note of progress. Services ask this, and never which it is. */
export interface RunPolicy {
  /** Whether upkeep that takes long, and that no delivery needs, is worth starting. */
  readonly doesUpkeep: boolean;
  noteProgress(): void;
  /** A call to the outside counts as progress while it lasts, and afterwards only if it worked. */
  during<T>(call: Promise<T>): Promise<T>;
  mailbox(route: string, source: MailboxSource): MailboxPolicy;
  /** `position` names a place in an intake. */
  noteFailedRead(position: string): void;
  hasGivenUpReading(position: string): boolean;
  /** Notes a failed attempt. If the delivery is not to be tried again soon, gives the pause that takes the place of its backoff. */
  postponementMs(route: string, delivery: string): number | undefined;
  /** Notes how many probes have failed in an outage. */
  givesUpOnReceiver(route: string, destination: string, failedProbes: number): boolean;
}

/** A server never gives up. */
export const serverPolicy: RunPolicy = {
  doesUpkeep: true,
  noteProgress() {},
  during: (call) => call,
  mailbox: (_, { every }) => ({
    isThorough: false,
    select: (files) => files,
    goesOn: () => true,
    retryMs: () => every,
    end() {},
  }),
  noteFailedRead() {},
  hasGivenUpReading: () => false,
  postponementMs: () => undefined,
  givesUpOnReceiver: () => false,
};
