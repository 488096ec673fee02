import { randomBytes } from 'node:crypto';
import type { Connection } from '../connection/connection';
import { Space } from '../scripting/space';
import * as scripts from './scripts';

const PATIENCE_MS = 5000;

export interface SessionLimits {
  /** From its start, or from when it was last prolonged. */
  lifeMs: number;
  /** One more than this ends the session that would expire first. */
  most: number;
}

/** The ids of the console's live sessions, for all gateways. Each call rejects if the store stays away. */
export class Sessions {
  private readonly space: Space;

  constructor(
    connection: Connection,
    prefix: string,
    private readonly limits: SessionLimits,
  ) {
    this.space = new Space(connection, prefix, '_sessions');
  }

  /** Gives the new session's id. */
  async start(): Promise<string> {
    const id = randomBytes(16).toString('hex');
    await this.keep(id, true);
    return id;
  }

  /** False if it has ended. */
  prolong(id: string): Promise<boolean> {
    return this.keep(id, false);
  }

  async isLive(id: string): Promise<boolean> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    return Number(await this.space.command('zscore', 'live', [id], { signal })) > Date.now();
  }

  /** Their end is on disk when this resolves. */
  async end(ids: string[]): Promise<void> {
    await this.space.command('zrem', 'live', ids, { durable: true, signal: AbortSignal.timeout(PATIENCE_MS) });
  }

  private async keep(id: string, isNew: boolean): Promise<boolean> {
    const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
    return (await this.space.run(scripts.keepSession, { id, isNew, ...this.limits }, options)).kept;
  }
}
