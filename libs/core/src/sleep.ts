import { onAbort } from './abort';

/** Waits that long, or less if `signal` aborts. Hundreds of these may share one signal. */
export function sleepUnlessAborted(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      stopListening();
      resolve();
    };
    const [timer, stopListening] = [setTimeout(end, Math.max(0, ms)), onAbort(signal, end)];
  });
}
