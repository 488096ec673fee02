import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorText, FatalError, type Log } from '#core';
import type { DiskCheck } from '../connection/connect';
import { ServerEndedError } from './control';
import { DataLostError } from './data-lost';
import { DiskFullError, requireRoom } from './disk-room';
import { StoreFolder } from './folder';
import { ServerKeeper } from './keeper';
import { Membership } from './membership';
import { SOCKET, stopServer } from './server';
import { SpillFolder } from './spill-folder';

export interface EmbeddedOptions {
  dataDir: string;
  /** The spill under `dataDir`, unless the configuration names another, and the store's prefix. */
  spill?: { path: string; prefix: string };
  log: Log;
}

export interface Embedded extends DiskCheck {
  url: string;
  /** Rejects with a FatalError when data is lost for good. The store takes no work after that. */
  failed: Promise<never>;
  /** Stops the server too, unless another process still uses it. Rejects if data is lost. May be called twice. */
  stop(): Promise<void>;
}

const LOOK_EVERY_MS = 250;
const RETRY_AFTER_FAILURE_MS = 2000;
/** Lets the `rm` or `cp` that is changing the folder finish. */
const SETTLE_MS = 500;

class EmbeddedStore implements Embedded {
  readonly url: string;
  missing = false;
  isFull = false;
  failed!: Promise<never>;
  private readonly membership: Membership;
  private readonly keeper: ServerKeeper;
  private stopping = false;
  private pause = new AbortController();
  /** What was last logged about a look that failed. */
  private failure?: string;
  private watching?: Promise<DataLostError | undefined>;
  private stopped?: Promise<void>;

  constructor(
    private readonly folder: StoreFolder,
    private readonly spill: SpillFolder | undefined,
    private readonly log: Log,
  ) {
    this.url = `unix://${join(folder.shortPath, SOCKET).split('/').map(encodeURIComponent).join('/')}`;
    this.membership = new Membership(folder);
    this.keeper = new ServerKeeper(folder, this.membership, log, () => this.hurry());
  }

  async start(): Promise<this> {
    try {
      await this.restore();
    } catch (error) {
      this.release();
      requireRoom(this.folder.path);
      throw error;
    }
    this.watching = this.watch();
    this.failed = this.watching.then((loss) => new Promise((_, reject) => loss && reject(loss)));
    this.failed.catch(() => undefined);
    return this;
  }

  isInPlace(): boolean {
    if (!this.missing && this.keeper.filesUnchanged() && this.spill?.unchanged() !== false) return true;
    this.hurry();
    return false;
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.leave());
  }

  private hurry(): void {
    if (this.failure === undefined) this.pause.abort();
  }

  /** Ends on stopping, after a last look, or with a loss. */
  private async watch(): Promise<DataLostError | undefined> {
    for (let isLast = false; !isLast;) {
      const pauseMs = this.failure === undefined ? LOOK_EVERY_MS : RETRY_AFTER_FAILURE_MS;
      if (!this.stopping) await sleep(pauseMs, undefined, this.pause).catch(() => undefined);
      if (this.pause.signal.aborted) this.pause = new AbortController();
      isLast = this.stopping;
      try {
        // A server that stops during a look is no more of a failure than one that stops between two.
        await this.look().catch((error: unknown) => {
          if (!(error instanceof ServerEndedError)) throw error;
          return this.look();
        });
        this.failure = undefined;
        this.isFull = false;
      } catch (error) {
        this.isFull = error instanceof DiskFullError;
        const text = this.explain(error);
        if (this.failure !== text) this.log.error({ folder: this.folder.path }, (this.failure = text));
        if (error instanceof DataLostError) return error;
      }
    }
    return undefined;
  }

  private async look(): Promise<void> {
    const fields = { folder: this.folder.path };
    this.folder.keepReachable();
    if (!this.missing && (!(await this.keeper.hasFiles()) || this.spill?.unchanged() === false)) {
      this.missing = true;
      this.log.error(
        fields,
        "The embedded store's files were deleted or replaced. No work is taken until they are back",
      );
      await sleep(SETTLE_MS);
    }
    if (!this.missing) {
      if (this.stopping || (await this.keeper.isServing())) return;
      requireRoom(this.folder.path);
      if (this.failure === undefined || this.isFull)
        this.log.warn(fields, 'The embedded store has stopped. Starting it again');
    }
    await this.restore();
    if (this.missing) this.log.info(fields, "The embedded store's files are back");
    this.missing = false;
  }

  private async restore(): Promise<void> {
    try {
      this.folder.restore();
      await this.keeper.restore();
      this.spill?.restore();
    } catch (error) {
      if (error instanceof DataLostError) this.missing = true;
      throw error;
    }
  }

  private explain(error: unknown): string {
    if (error instanceof FatalError || !this.missing) return errorText(error);
    return (
      `The embedded store's files cannot be written again: ${errorText(error)}. Its data may now be only in its ` +
      'memory, so mend this before you stop Millrace'
    );
  }

  private async leave(): Promise<void> {
    this.stopping = true;
    this.pause.abort();
    const loss = await this.watching;
    await this.stopServerIfLast().catch((error: unknown) =>
      this.log.warn({ folder: this.folder.path, cause: errorText(error) }, 'The embedded store was not stopped'),
    );
    this.release();
    if (!this.missing) return;
    throw (
      loss ??
      new DataLostError(
        `The embedded store's files are no longer in ${this.folder.path}. Unless they were moved, what it held is lost.`,
      )
    );
  }

  private async stopServerIfLast(): Promise<void> {
    const { control } = this.keeper;
    if (this.missing) return control?.alive ? control.shutDownIfLast() : undefined;
    await this.membership.exclusively(async () => {
      if (!(await this.membership.hasCompany()) && !(await stopServer(this.folder))) throw new Error('it still runs');
      this.membership.leave();
    });
  }

  private release(): void {
    this.membership.leave();
    this.keeper.control?.close();
    this.spill?.close();
    this.folder.release();
  }
}

/**
 * Runs a durable server on a Unix socket under `dataDir`, starts it again whenever it dies, and has it write its files
 * again if they are deleted or replaced. A server that is already there, whether another process's or an orphan, is
 * shared. Rejects with a FatalError.
 */
export async function startEmbedded({ dataDir, spill, log }: EmbeddedOptions): Promise<Embedded> {
  if (process.platform === 'win32') {
    throw new FatalError(
      'The embedded store needs Linux or macOS. Run Millrace in WSL, or name a server with --redis.',
    );
  }
  try {
    const folder = new StoreFolder(dataDir);
    return await new EmbeddedStore(folder, spill && new SpillFolder(spill.path, spill.prefix), log).start();
  } catch (error) {
    if (error instanceof FatalError) throw error;
    throw new FatalError(
      `The embedded store cannot use ${dataDir}: ${errorText(error)}. Give --data a folder of your own on a local disk.`,
    );
  }
}
