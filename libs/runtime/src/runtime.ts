import { setMaxListeners } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Config } from '#config';
import type { Store } from '#store';
import { Activity } from './activity';
import type { Log } from './log';

/** What every service of a process is given. */
export class Runtime {
  readonly activity = new Activity();
  /** Sees each request before Fastify does, and returns true for one that it answers, `Expect` included. */
  front?: (request: IncomingMessage, response: ServerResponse) => boolean;
  private readonly stopper = new AbortController();
  private readonly startHooks: (() => unknown)[] = [];
  private readonly closeHooks: (() => Promise<unknown>)[] = [];
  private phase: 'starting' | 'working' | 'closing' = 'starting';

  constructor(
    /** All of it. The store has the routes that this process serves. */
    readonly config: Config,
    readonly store: Store,
    readonly log: Log,
    readonly once: boolean,
  ) {
    setMaxListeners(0, this.stopper.signal);
  }

  /** Aborts when the services are to finish or hand back the work in hand. */
  get stopping(): AbortSignal {
    return this.stopper.signal;
  }

  get closing(): boolean {
    return this.phase === 'closing';
  }

  get ready(): boolean {
    return this.phase === 'working' && this.store.connection.ready;
  }

  /** Runs once the store has first been reached. The process is ready when every hook has settled. */
  onStart(hook: () => unknown): void {
    this.startHooks.push(hook);
  }

  /** Runs at shutdown while the other services still work, for what needs them to finish. */
  onClose(hook: () => Promise<unknown>): void {
    this.closeHooks.push(hook);
  }

  async start(): Promise<void> {
    await this.store.start();
    await Promise.all(this.startHooks.map((hook) => hook()));
    if (!this.closing) this.phase = 'working';
  }

  async close(): Promise<void> {
    this.phase = 'closing';
    await Promise.all(this.closeHooks.map((hook) => hook()));
    this.stopper.abort();
  }
}
