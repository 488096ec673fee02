import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { errorText } from '#core';
import type { StoreFolder } from './folder';
import { SOCKET } from './server';

const NAME = 'millrace-control';
const TIMEOUT_MS = 10_000;

/** The server stopped before it had answered. */
export class ServerEndedError extends Error {}

/** A connection that lasts as long as its server. Once the socket file is deleted, there is no other way to it. */
export class Control {
  private constructor(private readonly client: Redis) {}

  /** Resolves once the server has loaded its data. */
  static async open(folder: StoreFolder, onEnd?: () => void): Promise<Control> {
    const path = join(folder.shortPath, SOCKET);
    const options = { lazyConnect: true, retryStrategy: null, enableReadyCheck: false, enableOfflineQueue: false };
    const client = new Redis({ ...options, path, connectionName: NAME, commandTimeout: TIMEOUT_MS });
    await client
      .on('error', () => undefined)
      .connect()
      .catch((error: unknown) => {
        throw new ServerEndedError(errorText(error));
      });
    const control = new Control(client.once('end', () => onEnd?.()));
    while (control.alive && !(await client.ping().catch(() => undefined))) await sleep(10);
    return control;
  }

  get alive(): boolean {
    return this.client.status === 'ready';
  }

  async call(command: string, ...args: string[]): Promise<unknown> {
    return this.client.call(command, ...args).catch((error: unknown) => {
      throw this.alive ? error : new ServerEndedError(errorText(error));
    });
  }

  async info(): Promise<Record<string, string | undefined>> {
    const lines = ((await this.call('info')) as string).split('\r\n');
    return Object.fromEntries(lines.map((line) => line.split(':', 2) as [string, string]));
  }

  /** A server never answers a SHUTDOWN that works. It closes its connections as it exits. */
  async shutDown(): Promise<void> {
    await this.call('shutdown', 'NOSAVE').catch((error: unknown) => {
      if (this.alive) throw error;
    });
  }

  /** For when its folder cannot tell who else uses the server. Of two that leave at once, one knows that it is last. */
  async shutDownIfLast(): Promise<void> {
    await this.call('client', 'SETNAME', '');
    if (!((await this.call('client', 'LIST')) as string).includes(` name=${NAME} `)) await this.shutDown();
  }

  close(): void {
    if (this.alive) this.client.disconnect();
  }
}
