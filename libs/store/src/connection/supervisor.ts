import { setTimeout as sleep } from 'node:timers/promises';
import type { StoreConfig } from '#config';
import { errorText, FatalError, StoreAwayError, type Log } from '#core';
import { refusal } from './checks';
import type { Endpoint } from './endpoint';
import { Subscriptions } from './subscriptions';
import { Topology } from './topology';

const CHECK_EVERY_MS = 1000;
const SLOW_DISK =
  'Each durable write will take a second or more. For full speed, set "appendfsync always" on the store, and let ' +
  'Millrace run CONFIG GET to see it';

/** Doubles from 10 ms to half a second. */
export const backoffMs = (failures: number): number => Math.min(10 * 2 ** failures, 500);

/** Keeps the links to the store alive and checked: one pass each second, and sooner when something breaks. */
export class Supervisor {
  readonly topology: Topology;
  readonly subscriptions: Subscriptions;
  readonly opened: Promise<void>;
  closed = false;
  /** The server has said so, and has not been usable since. */
  diskIsFull = false;
  private everReady = false;
  /** What was last logged about a store that is not usable: `away`, or the text of a refusal. */
  private problem?: string;
  private hurried = false;
  private endPause?: () => void;
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly endpoint: Endpoint,
    config: StoreConfig,
    private readonly log: Log,
  ) {
    this.topology = new Topology(endpoint, config, (cause) => {
      this.report(cause);
      this.hurry();
    });
    this.subscriptions = new Subscriptions(
      () => this.topology.openAnyLink(),
      () => this.hurry(),
    );
    this.opened = new Promise((resolve, reject) => void this.supervise(resolve).catch(reject));
  }

  get ready(): boolean {
    return this.everReady && this.problem === undefined && !this.closed;
  }

  /** Resolves after the next pass, good or bad, or on closing. */
  nextPass(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  hurry(): void {
    this.hurried = true;
    this.endPause?.();
  }

  close(): void {
    this.closed = true;
    this.topology.close();
    this.hurry();
    this.wake();
  }

  private async supervise(onReady: () => void): Promise<never> {
    let failures = 0;
    while (!this.closed) {
      this.hurried = false;
      const good = await this.pass();
      if (good) onReady();
      this.wake();
      failures = good ? 0 : failures + 1;
      if (!this.closed) await sleep(backoffMs(failures));
      if (good && !this.hurried) await this.pause();
    }
    throw new StoreAwayError(`The store at ${this.endpoint.name} was not reached.`);
  }

  private async pass(): Promise<boolean> {
    try {
      await this.topology.refresh();
      await this.subscriptions.refresh();
    } catch (error) {
      const reason = refusal(error);
      if (reason !== undefined && !this.everReady) {
        this.close();
        throw new FatalError(this.refusalText(reason));
      }
      this.report(error);
      if (reason !== undefined) this.topology.endLinks(error as Error);
      return false;
    }
    if (!this.topology.whole) return false;
    if (this.problem !== undefined) this.log.info({ store: this.endpoint.name }, 'The store is available');
    if (!this.everReady && this.topology.live().some((shard) => shard.waitsForDisk)) {
      this.log.warn({ store: this.endpoint.name }, SLOW_DISK);
    }
    this.diskIsFull = false;
    this.problem = undefined;
    this.everReady = true;
    return true;
  }

  private report(error: unknown): void {
    if (this.closed) return;
    this.diskIsFull ||= /No space left|quota exceeded/.test(errorText(error));
    const reason = refusal(error);
    const fields = { store: this.endpoint.name };
    if (reason !== undefined) {
      if (reason !== this.problem) this.log.error(fields, this.refusalText(reason));
      this.problem = reason;
    } else if (this.problem === undefined) {
      this.log.warn({ ...fields, cause: errorText(error) }, 'The store is away. Work waits until it is back');
      this.problem = 'away';
    }
  }

  private refusalText(reason: string): string {
    return `Cannot use the store at ${this.endpoint.name}: ${reason}`;
  }

  private pause(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, CHECK_EVERY_MS);
      this.endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}
