import { fork } from 'node:child_process';
import { dirname, join } from 'node:path';
import type { Answer, Task } from './module-host';

const MAX_CALL_MS = 5000;
const MAX_LOAD_MS = 30_000;
const MAX_HEAP_MIB = 1024;

/** A process runs compiled code, wherever this file runs from. */
const hostFile = () => join(dirname(require.resolve('#package')), 'dist/libs/mapping/src/module-host.js');

/** A task was cut short: while its module loaded, or else at the call after those that were answered. */
export interface Failure {
  error: string;
  atLoading: boolean;
  /** The process had done other work, whose leftovers may be what killed it. */
  mayBeInnocent: boolean;
}

/**
 * A process that runs users' modules, where neither an endless loop nor a crash of the engine can reach Millrace. It has one
 * task at a time, and keeps Millrace alive only while it has.
 */
export class ModuleProcess {
  isAlive = true;
  private readonly child = fork(hostFile(), {
    execArgv: [`--max-old-space-size=${MAX_HEAP_MIB}`],
    serialization: 'advanced',
  });
  private answers = 0;
  private task?: { onAnswer(answer: Answer | null): void; onDeath(error: string): void };

  constructor() {
    const end = (error: string) => {
      this.isAlive = false;
      this.task?.onDeath(error);
    };
    this.child.on('message', (answer: Answer | null) => this.task?.onAnswer(answer));
    this.child.on('error', ({ message }) => end(`its process failed: ${message}`));
    // Unlike `exit`, this comes after its last answer.
    this.child.on('close', (_, signal) =>
      end(
        signal ? `it crashed its process (${signal}), as it does by running out of memory` : 'it called process.exit',
      ),
    );
    this.child.unref();
    this.child.channel?.unref();
  }

  /** Gives `onAnswer` the answer to each call that there was time for, in order. */
  run(task: Task, onAnswer: (answer: Answer) => void): Promise<Failure | undefined> {
    return new Promise((resolve) => {
      let left = task.calls.length + 1;
      let timer: NodeJS.Timeout | undefined;
      const isLoading = () => left > task.calls.length;
      const end = (error?: string, mayBeInnocent = false) => {
        clearTimeout(timer);
        this.task = undefined;
        resolve(error === undefined ? undefined : { error, atLoading: isLoading(), mayBeInnocent });
      };
      const allow = (limitMs: number) => {
        const expire = (leftThen: number) => {
          if (left !== leftThen || this.task !== current) return;
          this.stop();
          end(`it did not finish within ${limitMs / 1000} seconds`);
        };
        clearTimeout(timer);
        // If this process was the busy one, the answer is already waiting to be read.
        timer = setTimeout(() => setImmediate(expire, left), limitMs);
      };
      const current = (this.task = {
        onDeath: (error: string) => end(error, this.answers > (isLoading() ? 0 : 1)),
        onAnswer: (answer: Answer | null) => {
          if (answer === null) return end();
          this.answers++;
          if (!isLoading()) onAnswer(answer);
          else if (typeof answer !== 'string') {
            // Node would never read that file again.
            this.stop();
            return end(answer.error);
          }
          if (--left === 0) end();
          else if (left === task.calls.length) allow(MAX_CALL_MS);
          else timer?.refresh();
        },
      });
      allow(MAX_LOAD_MS);
      this.child.send(task, () => undefined);
    });
  }

  stop(): void {
    this.isAlive = false;
    this.child.kill('SIGKILL');
  }
}
