import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '#core';
import { AppendOnlyFiles } from './append-only-files';
import { Control } from './control';
import { DataLostError } from './data-lost';
import { findExecutable } from './executable';
import type { StoreFolder } from './folder';
import type { Membership } from './membership';
import { rewriteInto, withTime } from './rewrite';
import { SOCKET, startServer } from './server';

/** Long enough for a server to open its socket, if the process that started it died just then. */
const START_GRACE_MS = 2000;
const PROBE = "redis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1])";

/** Keeps a server running on a folder, and that server's data in the folder's files. */
export class ServerKeeper {
  control?: Control;
  /** The files that were last known to be the server's. */
  private files?: AppendOnlyFiles;

  constructor(
    private readonly folder: StoreFolder,
    private readonly membership: Membership,
    private readonly log: Log,
    private readonly onServerEnd: () => void,
  ) {}

  filesUnchanged(): boolean {
    return this.files?.unchanged() ?? false;
  }

  /** Whether the folder's files hold all that the server has written. Those of its own rewrites do. */
  async hasFiles(): Promise<boolean> {
    // One try can fall between two steps of such a rewrite.
    return this.filesUnchanged() || (await this.adoptFiles()) || this.adoptFiles();
  }

  async isServing(): Promise<boolean> {
    return !!this.control?.alive && this.folder.isListening(SOCKET);
  }

  /** Does whatever is needed, while no other process does. Rejects with a DataLostError if nothing can help. */
  async restore(): Promise<void> {
    await this.membership.join();
    await this.membership.exclusively(async (interrupted) => {
      if (interrupted && !this.control?.alive) await sleep(START_GRACE_MS);
      const control = this.control?.alive ? this.control : await this.connect();
      await this.refuseOtherServer(control);
      if (!(await this.hasFiles())) await this.rewrite(control);
      if (await this.folder.isListening(SOCKET)) return;
      // A server cannot open its socket a second time. Until the next has started, its files are the only copy.
      const executable = await findExecutable(this.log);
      if (!this.filesUnchanged()) throw new Error('they were changed again');
      this.membership.requireLock();
      await control.shutDown();
      await this.connect(executable);
    });
  }

  private async connect(executable?: string): Promise<Control> {
    const { folder, files } = this;
    if (files && !AppendOnlyFiles.read(folder.path)?.follow(files)) throw this.lossWithServer();
    if (!(await folder.isListening(SOCKET))) {
      executable ??= await findExecutable(this.log);
      this.membership.requireLock();
      await startServer(executable, folder);
    }
    const control = (this.control = await Control.open(folder, () => {
      this.files?.allowForRestart();
      this.onServerEnd();
    }));
    // If the files went while it started, it may be empty, and its memory must not be taken for the store's data.
    const hasLoadedThem = (await this.adoptFiles().catch(() => false)) || !files || this.filesUnchanged();
    if (!hasLoadedThem && !(await this.adoptFiles().catch(() => false))) throw this.lossWithServer();
    return control;
  }

  private lossWithServer(): DataLostError {
    return new DataLostError(
      `The embedded store's files in ${this.folder.path} were deleted or replaced, and its server has stopped, so ` +
        'what it held is lost. Put the files back or restore a backup if you can, and start again.',
    );
  }

  /** A Millrace that starts just after the folder is deleted finds it free, and runs a server of its own there. */
  private async refuseOtherServer(control: Control): Promise<void> {
    if (!(await this.folder.isListening(SOCKET))) return;
    const listener = await Control.open(this.folder);
    const [theirs, ours] = await Promise.all([listener.info(), control.info()]).finally(() => listener.close());
    if (theirs.run_id === ours.run_id) return;
    const saved = withTime(`${this.folder.path}.saved`);
    mkdirSync(saved, { mode: 0o700 });
    await rewriteInto(saved, control);
    throw new DataLostError(
      `The embedded store's folder ${this.folder.path} was replaced by that of another running store. What this one ` +
        `held is saved in ${saved}. To deliver it, move that folder to <folder>/store and run with --data <folder>.`,
    );
  }

  private async rewrite(control: Control): Promise<void> {
    await rewriteInto(this.folder.path, control, () => this.membership.requireLock());
    if (!(await this.hasFiles())) throw new Error('they were changed again');
    this.log.warn(
      { folder: this.folder.path },
      "The embedded store's files are written again, from its memory. To start afresh or from a backup, stop Millrace first",
    );
  }

  /** Takes the files as the server's if they follow the earlier ones, and a write to the server makes them grow. */
  private async adoptFiles(): Promise<boolean> {
    const files = AppendOnlyFiles.read(this.folder.path);
    if (!this.control?.alive || !files?.follow(this.files)) return false;
    const beforeBytes = files.lastBytes;
    await this.control.call('eval', PROBE, '1', 'millrace-embedded-probe');
    if (!files.unchanged() || files.lastBytes === beforeBytes) return false;
    this.files = files;
    return true;
  }
}
