import { fork } from 'node:child_process';
import { dirname, join } from 'node:path';
import type { Answer, Reply, Task } from './module-host';

const MAX_CALL_MS = 5000;
const MAX_LOAD_MS = 30_000;
const MAX_HEAP_MIB = 1024;

/** A process runs compiled code, wherever this file runs from. */
const hostFile = () => join(dirname(require.resolve('#package')), 'dist/libs/mapping/src/module-host.js');

/** A task was cut short: while its module loaded, or else in one of its calls. */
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
  });
  private readonly loaded = new Set<string>();
  private hasWorked = false;
  private task?: { onReply(reply: Reply): void; onDeath(error: string): void };

  constructor() {
    const end = (error: string) => {
      this.isAlive = false;
      this.task?.onDeath(error);
    };
    this.child.on('message', (reply: Reply) => this.task?.onReply(reply));
    this.child.on('error', ({ message }) => end(`its process failed: ${message}`));
    // Unlike `exit`, this comes after its last reply.
    this.child.on('close', (_, signal) =>
      end(
        signal ? `it crashed its process (${signal}), as it does by running out of memory` : 'it called process.exit',
      ),
    );
    this.child.unref();
    this.child.channel?.unref();
  }

  /** Gives the answers to the first few calls, at least one. */
  run(task: Task): Promise<Answer[] | Failure> {
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const end = (result: Answer[] | Failure) => {
        clearTimeout(timer);
        this.task = timer = undefined;
        this.hasWorked = true;
        resolve(result);
      };
      // After a failed loading too, since Node would never read that file again.
      const fail = (error: string, mayBeInnocent = false) => {
        this.stop();
        end({ error, atLoading: !this.loaded.has(task.path), mayBeInnocent });
      };
      const allow = (limitMs: number, moreMs = 0) => {
        const expire = () => timer === own && fail(`it did not finish within ${limitMs / 1000} seconds`);
        clearTimeout(timer);
        // If this process was the busy one, the reply is already waiting to be read.
        const own: NodeJS.Timeout = (timer = setTimeout(() => setImmediate(expire), limitMs + moreMs));
      };
      const allowCalls = () => allow(MAX_CALL_MS, task.calls.length > 1 ? task.turnMs : 0);
      this.task = {
        onDeath: (error) => fail(error, this.hasWorked),
        onReply: (reply) => {
          if (Array.isArray(reply)) return end(reply);
          if (reply !== 'loaded') return fail(reply.error);
          this.loaded.add(task.path);
          allowCalls();
        },
      };
      if (this.loaded.has(task.path)) allowCalls();
      else allow(MAX_LOAD_MS);
      this.child.send(task, () => undefined);
    });
  }

  stop(): void {
    this.isAlive = false;
    this.child.kill('SIGKILL');
  }
}
