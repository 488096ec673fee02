import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorText, FatalError } from '#core';
import type { Log } from '../connection/log';
import { findExecutable } from './executable';
import { StoreFolder } from './folder';
import { Membership } from './membership';
import { SOCKET, startServer, stopServer } from './server';

export interface Embedded {
  url: string;
  /** Stops the server too, unless another process still uses it. May be called twice. */
  stop(): Promise<void>;
}

const LOOK_EVERY_MS = 250;
const RETRY_AFTER_FAILURE_MS = 2000;
/** Long enough for a server to open its socket, if the process that started it died just then. */
const START_GRACE_MS = 2000;

class EmbeddedStore implements Embedded {
  readonly url: string;
  private readonly membership: Membership;
  private readonly stopping = new AbortController();
  private watching?: Promise<void>;
  private stopped?: Promise<void>;

  constructor(
    private readonly folder: StoreFolder,
    private readonly log: Log,
  ) {
    this.url = `unix://${join(folder.shortPath, SOCKET).split('/').map(encodeURIComponent).join('/')}`;
    this.membership = new Membership(folder);
  }

  async start(): Promise<this> {
    try {
      await this.membership.join();
      await this.ensureServer();
    } catch (error) {
      this.membership.leave();
      this.folder.release();
      throw error;
    }
    this.watching = this.watch();
    return this;
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.leave());
  }

  private ensureServer(): Promise<void> {
    return this.membership.exclusively(async (interrupted) => {
      if (interrupted) await sleep(START_GRACE_MS);
      if (!(await this.folder.isListening(SOCKET))) await startServer(await findExecutable(this.log), this.folder);
    });
  }

  private async watch(): Promise<void> {
    const { signal } = this.stopping;
    const fields = { folder: this.folder.path };
    let failure: string | undefined;
    for (;;) {
      const pauseMs = failure === undefined ? LOOK_EVERY_MS : RETRY_AFTER_FAILURE_MS;
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      try {
        this.folder.keepReachable();
        if (!(await this.folder.isListening(SOCKET))) {
          if (failure === undefined) this.log.warn(fields, 'The embedded store has stopped. Starting it again');
          await this.ensureServer();
        }
        failure = undefined;
      } catch (error) {
        if (failure !== errorText(error)) this.log.error(fields, (failure = errorText(error)));
      }
    }
  }

  private async leave(): Promise<void> {
    this.stopping.abort();
    await this.watching;
    try {
      await this.membership.exclusively(async () => {
        if (!(await this.membership.hasCompany()) && !(await stopServer(this.folder))) throw new Error('it still runs');
        this.membership.leave();
      });
    } catch (error) {
      this.membership.leave();
      this.log.warn({ folder: this.folder.path, cause: errorText(error) }, 'The embedded store was not stopped');
    }
    this.folder.release();
  }
}

/**
 * Runs a durable server on a Unix socket under `dataDir`, and starts it again whenever it dies. A server that is already
 * there, whether another process's or an orphan, is shared. Rejects with a FatalError.
 */
export async function startEmbedded({ dataDir, log }: { dataDir: string; log: Log }): Promise<Embedded> {
  if (process.platform === 'win32') {
    throw new FatalError(
      'The embedded store needs Linux or macOS. Run Millrace in WSL, or name a server with --redis.',
    );
  }
  try {
    return await new EmbeddedStore(new StoreFolder(dataDir), log).start();
  } catch (error) {
    if (error instanceof FatalError) throw error;
    throw new FatalError(
      `The embedded store cannot use ${dataDir}: ${errorText(error)}. Give --data a folder of your own on a local disk.`,
    );
  }
}
