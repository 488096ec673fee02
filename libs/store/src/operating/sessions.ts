import { randomBytes } from 'node:crypto';
import { shortHash } from '#core';
import type { Connection } from '../connection/connection';
import { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

const TIMEOUT_MS = 5000;

export interface SessionLimits {
  /** From its start, or from when it was last prolonged. */
  lifeMs: number;
  /** One more than this ends the session that would expire first. */
  most: number;
  /** The same for one user, who so cannot push out the sessions of others. */
  mostOfOne: number;
}

/** The ids of the console's live sessions, for all gateways. Each call rejects if the store stays away. */
export class Sessions {
  private readonly routeKeys: RouteKeys;

  constructor(
    connection: Connection,
    prefix: string,
    private readonly limits: SessionLimits,
  ) {
    this.routeKeys = new RouteKeys(connection, prefix, '_sessions');
  }

  /** Gives the new session's id. */
  async start(user: string): Promise<string> {
    const id = randomBytes(16).toString('hex');
    await this.keep(id, user, true);
    return id;
  }

  /** False if it has ended. */
  prolong(id: string, user: string): Promise<boolean> {
    return this.keep(id, user, false);
  }

  async isLive(id: string): Promise<boolean> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    return Number(await this.routeKeys.command('zscore', 'live', [id], { signal })) > Date.now();
  }

  /** Their end is on disk when this resolves. */
  async end(ids: string[]): Promise<void> {
    await this.routeKeys.command('zrem', 'live', ids, { durable: true, signal: AbortSignal.timeout(TIMEOUT_MS) });
  }

  private async keep(id: string, user: string, isNew: boolean): Promise<boolean> {
    const options = { signal: AbortSignal.timeout(TIMEOUT_MS) };
    return (
      await this.routeKeys.run(scripts.keepSession, { id, owner: shortHash(user, 12), isNew, ...this.limits }, options)
    ).kept;
  }
}
