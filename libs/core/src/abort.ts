const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** What is in this set when `signal` aborts is called. Any number of calls may share it, at far less than a listener each. */
export function onAbort(signal: AbortSignal): Set<() => void> {
  const known = listeners.get(signal);
  if (known) return known;
  const added = new Set<() => void>();
  signal.addEventListener('abort', () => added.forEach((listener) => listener()));
  listeners.set(signal, added);
  return added;
}

/** Stops waiting for `work` when `signal` aborts, and then rejects with `failure()`. The work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal, failure: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(failure());
    const waiting = onAbort(signal).add(abort);
    if (signal.aborted) abort();
    void work.then(resolve, reject).finally(() => waiting.delete(abort));
  });
}
