// Lists, because a Set that changes this often chains each of its tables to the next, and the collector then keeps all
// that the listeners of finished calls refer to.
const listenersOf = new WeakMap<AbortSignal, { list: { call?: () => void }[]; stopped: number }>();

/** Any number of calls may share a signal, at far less than its own listeners cost. Gives a function that stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const known = listenersOf.get(signal);
  const listeners = known ?? { list: [], stopped: 0 };
  if (!known) {
    listenersOf.set(signal, listeners);
    signal.addEventListener('abort', () => listeners.list.splice(0).forEach(({ call }) => call?.()));
  }
  const own: { call?: () => void } = { call: listener };
  listeners.list.push(own);
  return () => {
    own.call = undefined;
    // Many leave the list together, so that the cost for each does not grow with its length.
    if (2 * ++listeners.stopped < listeners.list.length) return;
    listeners.list = listeners.list.filter(({ call }) => call);
    listeners.stopped = 0;
  };
}

/** Stops waiting for `work` when `signal` aborts, and then rejects with `failure()`. The work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal, failure: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(failure());
    void work.then(resolve, reject).finally(onAbort(signal, () => reject(failure())));
  });
}
