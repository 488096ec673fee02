import { performance } from 'node:perf_hooks';
import { ModuleProcess } from './module-process';

/** There are at most four processes. Each is started only once work has waited this long for those before it. */
const GROW_AFTER_MS = [0, 250, 2000, 2000];
/** While tasks end this soon, work waits only because there is much of it, and another process would not help. */
const QUICK_TASK_MS = 100;
/** All but the last go after this long without work. */
const IDLE_MS = 5000;

/**
 * A clock that runs only while this process has nothing to do. While it is busy itself, replies lie unread and tasks seem
 * slow, though further processes would only take memory and CPU from it.
 */
const waitedMs = () => performance.eventLoopUtilization().idle;

/** Lends the few processes that all `map` modules share, to one task at a time and in the order of asking. */
class ModulePool {
  private idle: { process: ModuleProcess; timer: NodeJS.Timeout }[] = [];
  private lent = 0;
  private renewals = 0;
  private readonly waiting: { sinceMs: number; resolve(process: ModuleProcess): void }[] = [];
  private quickTaskEndedMs = 0;
  private growth?: NodeJS.Timeout;

  async use<T>(work: (process: ModuleProcess) => Promise<T>): Promise<T> {
    const process = await new Promise<ModuleProcess>((resolve) => {
      this.waiting.push({ sinceMs: waitedMs(), resolve });
      this.lend();
    });
    const [startMs, renewals] = [waitedMs(), this.renewals];
    try {
      return await work(process);
    } finally {
      if (waitedMs() < startMs + QUICK_TASK_MS) this.quickTaskEndedMs = waitedMs();
      if (renewals < this.renewals) process.stop();
      this.takeBack(process);
    }
  }

  /** Ends the processes that have no work. */
  clear(): void {
    for (const { process, timer } of this.idle.splice(0)) {
      clearTimeout(timer);
      process.stop();
    }
  }

  /** A process reads a module only once. After this, tasks go to new ones. */
  renew(): void {
    this.renewals++;
    this.clear();
  }

  private lend(): void {
    clearTimeout(this.growth);
    this.idle = this.idle.filter(({ process }) => process.isAlive);
    for (let next; (next = this.waiting[0]); this.waiting.shift()) {
      const rested = this.idle.pop();
      const sinceMs = Math.max(next.sinceMs, this.quickTaskEndedMs);
      const waitMs = rested ? 0 : sinceMs + (GROW_AFTER_MS[this.lent] ?? Infinity) - waitedMs();
      if (waitMs > 0) {
        if (waitMs < Infinity) this.growth = setTimeout(() => this.lend(), waitMs);
        return;
      }
      clearTimeout(rested?.timer);
      this.lent++;
      next.resolve(rested?.process ?? new ModuleProcess());
    }
  }

  private takeBack(process: ModuleProcess): void {
    this.lent--;
    const retire = () => this.idle.filter((one) => one.process.isAlive).length + this.lent > 1 && process.stop();
    if (process.isAlive) this.idle.push({ process, timer: setTimeout(retire, IDLE_MS).unref() });
    this.lend();
  }
}

export const modulePool = new ModulePool();
