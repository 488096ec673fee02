import { addAbortListener, setMaxListeners } from 'node:events';

/** Stops waiting for `work` when `signal` aborts, and then rejects with `failure()`. The work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal, failure: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    // Any number of calls may share one signal.
    setMaxListeners(0, signal);
    const listening = addAbortListener(signal, () => reject(failure()));
    void work.then(resolve, reject).finally(() => listening[Symbol.dispose]());
  });
}
