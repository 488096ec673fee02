import type { Writable } from 'node:stream';
import { Command, Redis } from 'ioredis';
import { errorText } from '#core';
import type { Argument } from './connection';
import type { ClientOptions } from './endpoint';
import { shareWrite } from './shared-write';
import { cutWhenSilent } from './silence';

const COPY_LIMIT_BYTES = 16 * 1024;
const isLarge = (argument: unknown): boolean => Buffer.isBuffer(argument) && argument.length > COPY_LIMIT_BYTES;

/** Hands its Buffers to the socket as they are, where ioredis would copy the whole command into a new one. */
class UncopiedCommand extends Command {
  override toWritable(socket: Writable): string {
    let text = `*${this.args.length + 1}\r\n$${this.name.length}\r\n${this.name}\r\n`;
    for (const argument of this.args as (string | Buffer)[]) {
      text += `$${Buffer.byteLength(argument)}\r\n`;
      if (typeof argument === 'string') {
        text += `${argument}\r\n`;
      } else {
        socket.write(text);
        socket.write(argument);
        text = '\r\n';
      }
    }
    return text;
  }
}

/** Whether the server sent this error, rather than the network or the client. */
export const isReply = (error: unknown): error is Error => (error as Error | undefined)?.name === 'ReplyError';

/** Whether a cluster's node has refused a call because its slot is being moved, or has been. */
export const isSlotMoving = (error: unknown): boolean => isReply(error) && /^(MOVED|ASK|TRYAGAIN) /.test(error.message);

/**
 * One socket to one server. It never reconnects and never sends a command twice, so what was learnt about the server
 * holds for as long as the link lives.
 */
export class Link {
  /** Why it ended. */
  cause?: Error;
  private readonly client: Redis;
  private readonly endListeners: (() => void)[] = [];

  constructor(options: ClientOptions) {
    this.client = new Redis({
      ...options,
      lazyConnect: true,
      retryStrategy: null,
      sentinelRetryStrategy: () => null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
    });
    let sentinelError: Error | undefined;
    this.client.on('sentinelError', (error: Error) => (sentinelError = error));
    this.client.on('error', (error: Error) =>
      this.end(error.message.startsWith('All sentinels') ? (sentinelError ?? error) : error),
    );
    this.client.on('end', () => this.end(new Error('the connection was closed')));
    cutWhenSilent(this.client);
  }

  /** Unset where it has not logged in. */
  get username(): string | undefined {
    return this.client.options.username || undefined;
  }

  get sentBytes(): number {
    return this.client.stream.bytesWritten;
  }

  /** The address that it has reached. */
  get peer(): { host?: string; port?: number } {
    return { host: this.client.stream.remoteAddress, port: this.client.stream.remotePort };
  }

  async open(): Promise<this> {
    await new Promise<void>((resolve) => {
      this.onEnd(resolve);
      this.client.connect().then(resolve, (error: unknown) => this.end(new Error(errorText(error))));
    });
    if (this.cause) throw this.cause;
    return this;
  }

  send(name: string, args: Argument[], binary = false): Promise<unknown> {
    if (this.cause) return Promise.reject(this.cause);
    shareWrite(this.client.stream);
    const Kind = args.some(isLarge) ? UncopiedCommand : Command;
    const command = new Kind(name, args, { replyEncoding: binary ? null : 'utf8' });
    this.client.sendCommand(command);
    return command.promise;
  }

  onMessage(listener: (channel: string, text: string) => void): void {
    this.client.on('message', listener);
  }

  onEnd(listener: () => void): void {
    if (this.cause) listener();
    else this.endListeners.push(listener);
  }

  /** Commands that still wait for their reply reject. */
  end(cause: Error): void {
    if (this.cause) return;
    this.cause = cause;
    if (this.client.status !== 'end') this.client.disconnect();
    for (const listener of this.endListeners) listener();
  }
}
