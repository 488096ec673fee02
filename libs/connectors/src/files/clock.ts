import { DENIED, type FileSystem, tolerate } from './file-system';

/** Servers give whole seconds, and some file systems two. */
const TOLERANCE_MS = 2000;

/**
 * The clock of the machine that dates a folder's files. A server that is behind would make a file that is being written
 * look old. The folder's own time shows the difference: when it has changed, that happened since the last look.
 */
export class FolderClock {
  aheadMs = 0;
  private last?: { modifiedMs: number; askedMs: number };

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
  ) {}

  async compare(): Promise<void> {
    const [before, askedMs] = [this.last, Date.now()];
    const facts = await this.fs.facts(`${this.root}/.`).catch(tolerate(...DENIED, 'ENOTSUP', 'EFAILURE'));
    if (!facts) return;
    const { modifiedMs } = facts;
    this.last = { modifiedMs, askedMs };
    if (!before || before.modifiedMs === modifiedMs) return;
    const agrees = modifiedMs >= before.askedMs - TOLERANCE_MS && modifiedMs <= Date.now();
    this.aheadMs = agrees ? 0 : modifiedMs - Date.now();
  }
}
